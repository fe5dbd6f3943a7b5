"""Running an engine's build step."""

import os
import subprocess
import tempfile

from ..errors import JobError
from ..text import command_line
from .process import STDERR_TAIL, kill_group
from .spec import EngineSpec


def run_build(spec: EngineSpec) -> None:
    for command in spec.build:
        failed = f"{spec.name}: the build step `{command_line(command)}`"
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=spec.directory,
                    env={**os.environ, **spec.environment},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise JobError(f"{failed} does not start: {error}") from None
            try:
                status = process.wait()
            except KeyboardInterrupt:
                kill_group(process)
                raise
            if status:
                log.seek(max(0, log.seek(0, os.SEEK_END) - STDERR_TAIL))
                tail = log.read().decode(errors="replace").rstrip()
                raise JobError(f"{failed} exited with status {status}:\n{tail}")
