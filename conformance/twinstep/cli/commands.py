"""The list of commands. A job is imported only once it is chosen, so `--help` waits for none."""

from collections.abc import Mapping, Sequence

import click

from .help import TOLERANCES
from .starters import init_command, kit_command, new_port_command


class ListedJob(click.Command):
    """Holds a job's place in the list of commands.

    `example` is what follows the job's name in each line of its example. `main` names the settings
    that its help lists first, `writes` the files that it can write besides --json, and `without`
    the shared settings that make no sense for it.
    """

    def __init__(
        self,
        job: str,
        summary: str,
        example: Sequence[str],
        main: str = "",
        writes: str = "",
        without: Sequence[str] = (),
    ) -> None:
        super().__init__(job.split()[-1], short_help=summary)
        self.job, self.writes, self.without = job, writes.split(), without
        self.example = [f"{job} {line}".rstrip() for line in example]
        self.main_settings = main.split()

    def load(self) -> click.Command:
        from .job_command import job_command

        return job_command(self.job, self.example, self.main_settings, self.writes, self.without)


class Commands(click.Group):
    """A group that lists its commands under headings, and loads a job when it is chosen."""

    def __init__(
        self,
        name: str,
        help: str,
        sections: Mapping[str, Sequence[click.Command]],
        epilog: str = "",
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


FIND = [
    ListedJob(
        "diff",
        "Compare engines with one another, step by step.",
        ["levels/", 'level.txt --engine "py=python game.py" --engine "js=node game.mjs"'],
        main="engines paths runs html save_regression",
        writes="junit html save_regression",
    ),
    ListedJob(
        "selfcheck",
        "Compare each engine with itself, as after a rollback.",
        ["level.txt --engine server --rollback 8", "level.txt --checksum hash"],
        main="engines rollback checksum paths runs html",
        writes="junit html save_regression",
    ),
    ListedJob(
        "compare",
        "Compare a game's log files. It needs no engine.",
        ["server.jsonl client.jsonl --key frame --ignore time"],
        main="key match_by pattern ignore html",
        writes="junit html",
    ),
    ListedJob(
        "explore",
        "Search a game for deep states, and compare the engines there.",
        ["level.txt --score gold --time 60"],
        main="engines score time until html",
        writes="html viewer save_regression",
    ),
    ListedJob(
        "replay",
        "Play one run, with the engines side by side.",
        ["level.txt --picks 0,2,1 --show gold", "regressions.json"],
        main="engines picks seed runs show html",
        writes="junit html viewer",
        without=["jobs"],
    ),
]
GOLDEN = [
    ListedJob(
        "golden record",
        "Record runs on which all the engines agree.",
        ["level.txt --cases --out game.golden.jsonl"],
        main="out cases engines runs",
    ),
    ListedJob(
        "golden update",
        "Show what has changed in a program, and record it again.",
        ["game.golden.jsonl --accept"],
        main="accept story engines",
    ),
]
GUARD = [
    ListedJob(
        "check",
        "Run the project's checks. Or check engines against stored results, or against the"
        " built-in suite.",
        ["", "--golden game.golden.jsonl --engine port"],
        main="engines golden vectors regression only junit",
        writes="junit html",
    ),
    Commands(
        "golden",
        "Record runs for `check`, and bring those files up to date.",
        {"Commands": GOLDEN},
    ),
    ListedJob(
        "merge",
        "Join the reports of a job that --shard has split.",
        ["shard-1.json shard-2.json --junit report.xml"],
        writes="junit html",
    ),
]
STORIES = [
    new_port_command,
    ListedJob(
        "fuzz",
        "Compare engines on generated stories.",
        ["--stories 1000 --out failures"],
        main="engines stories seed out",
        writes="junit save_regression",
        without=[*TOLERANCES, "rules", "shrink"],
    ),
    ListedJob("lint", "List the errors and likely mistakes in stories.", ["story.json --strict"]),
    ListedJob(
        "sample",
        "Show how much of a story each strategy walks.",
        ["story.json --strategy cover --require-coverage"],
        main="strategies paths require_coverage html",
        writes="html",
    ),
    ListedJob("faults", "Prove that the built-in suite catches known mistakes.", ["--quick"]),
]


def application() -> click.Group:
    app = Commands(
        "twinstep",
        "Show that engines in different languages reach the same state, or say where and why not."
        "\n\nAn engine is one implementation of your game. A program is the file that it plays,"
        " such as a level or a story. To begin, run `twinstep init` and then `twinstep check`.",
        {
            "Connect your game": [init_command, kit_command],
            "Find a desync": FIND,
            "Keep engines in step, as in CI": GUARD,
            "For stories alone (the built-in story/1 format)": STORIES,
        },
        epilog="`twinstep COMMAND --help` shows an example and the options.\n\n"
        "The exit status is 0 if all agree, 1 if there is a finding, and 2 if the job could not be"
        " done.",
    )
    click.version_option(package_name="twinstep", message="twinstep %(version)s")(app)
    return app
