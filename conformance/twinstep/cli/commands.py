"""The list of commands. A job is imported only once it is chosen, so `--help` waits for none."""

from collections.abc import Sequence

import click

from .starters import init_command, kit_command, new_port_command

TOLERANCES = ("ignore", "float32", "ulps", "within", "rules")


class ListedJob(click.Command):
    """Holds a job's place in the list of commands.

    `writes` names the files that it can write, besides --json. `without` names the shared settings
    that make no sense for it.
    """

    def __init__(self, job: str, summary: str, writes: str = "", without: Sequence[str] = ()):
        super().__init__(job.split()[-1], short_help=summary)
        self.job, self.writes, self.without = job, writes.split(), without

    def load(self) -> click.Command:
        from .job_command import job_command

        return job_command(self.job, self.writes, self.without)


class Commands(click.Group):
    """A group that lists its commands under headings, and loads a job when it is chosen."""

    def __init__(
        self, name: str, help: str, sections: dict[str, list[click.Command]], epilog: str = ""
    ) -> None:
        commands = [command for section in sections.values() for command in section]
        super().__init__(name, commands, help=help, epilog=epilog)
        self.sections = sections

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        return name, command.load() if isinstance(command, ListedJob) else command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, commands in self.sections.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (f"{each.name:{width}}", each.short_help or each.help or "")
                        for each in commands
                    ]
                )


def application() -> click.Group:
    golden: list[click.Command] = [
        ListedJob("golden record", "Record runs on which all the engines agree."),
        ListedJob("golden update", "Show what has changed in a program, and record it again."),
    ]
    sections: dict[str, list[click.Command]] = {
        "Compare": [
            ListedJob(
                "diff", "Compare running engines with one another.", "junit html save_regression"
            ),
            ListedJob(
                "selfcheck", "Compare each engine with itself.", "junit html save_regression"
            ),
            ListedJob("compare", "Compare log files, with no engine.", "junit html"),
            ListedJob(
                "check",
                "Run a project's checks, the built-in suite, or stored results.",
                "junit html",
            ),
            ListedJob(
                "replay",
                "Play one run, with the engines side by side.",
                "junit html viewer",
                without=["jobs"],
            ),
            ListedJob("explore", "Search a game for deep states.", "html viewer save_regression"),
        ],
        "Keep results": [
            Commands(
                "golden", "Record runs, and bring recorded files up to date.", {"Commands": golden}
            ),
            ListedJob("merge", "Join the reports of a job's shards.", "junit html"),
        ],
        "Connect an engine": [init_command, kit_command, new_port_command],
        "For story/1 alone": [
            ListedJob(
                "fuzz",
                "Compare engines on generated stories.",
                "junit save_regression",
                without=[*TOLERANCES, "shrink"],
            ),
            ListedJob("lint", "List the errors and likely mistakes in stories."),
            ListedJob("sample", "Show how much of a story each strategy walks.", "html"),
            ListedJob("faults", "Prove that the built-in suite catches known mistakes."),
        ],
    }
    app = Commands(
        "twinstep",
        "Show that engines in different languages reach the same state, or say where and why not.",
        sections,
        epilog="Exit status: 0 all agree, 1 a finding, 2 the job could not be done.",
    )
    click.version_option(package_name="twinstep", message="twinstep %(version)s")(app)
    return app
