"""The setting of the jobs that take recorded inputs."""

from dataclasses import dataclass

from ..formats.runs import RunFiles, read_run_files
from ..model import Report
from .job import Paths, Settings, option, paths_in


@dataclass(frozen=True, kw_only=True)
class RunsSettings(Settings):
    runs: Paths = option((), "Recorded inputs: a file, or a folder of them.", "FILE|DIR", many=True)

    def run_files(self, report: Report) -> RunFiles | None:
        """Read them before the engines start, and pass them to `recorded_runs` in a phase."""
        if not (paths := paths_in(self.runs)):
            return None
        files = read_run_files(paths)
        report.inputs["--runs"] = files.hash()  # `merge` joins only shards of the same runs.
        return files

    def runs_options(self) -> list[str]:
        return [f"--runs={path}" for path in paths_in(self.runs)]
