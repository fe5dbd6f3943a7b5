"""The layout of a command's help: an example, its main options, and then the others by subject."""

from collections.abc import Sequence
from typing import Any

import click

TOLERANCES = ("ignore", "float32", "ulps", "within")
OUTPUTS = ("json", "junit", "html", "viewer", "save_regression")
SUBJECTS = {
    "Options for fields": (*TOLERANCES, "checksum", "canonical", "rules"),
    "Options for running the job": ("engines", "config", "timeout", "jobs", "shard", "scheduler"),
    "Options for the output": ("strict", "shrink", "verbose", *OUTPUTS),
}
MAIN, MORE = "Main options", "More options"


class Command(click.Command):
    """A command with an example. `main` names the settings that its help lists first.

    Without any, its options are few enough for one list.
    """

    def __init__(
        self, name: str, example: Sequence[str], main: Sequence[str] = (), **more: Any
    ) -> None:
        super().__init__(name, **more)
        self.example, self.main_settings = example, main

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Example"):
            for line in self.example:  # Never wrapped, so that it can be copied.
                formatter.write(f"  twinstep {line}\n")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if not self.main_settings:
            super().format_options(ctx, formatter)
            return
        unlisted = {
            each.name: record
            for each in self.get_params(ctx)
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx))
        }
        sections = {MAIN: [unlisted.pop(name) for name in self.main_settings], MORE: []}
        for heading, names in SUBJECTS.items():
            sections[heading] = [unlisted.pop(name) for name in names if name in unlisted]
        sections[MORE] = [*unlisted.values()]
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
