"""What `--help` shows, for the list of commands and for each command."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner

from twinstep.cli.commands import application


def names_in(group):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in command.commands)
        else:
            yield name


def help_of(name):
    """Give each section's lines, by its heading."""
    done = CliRunner().invoke(application(), [*name.split(), "--help"])
    assert done.exit_code == 0, done.output
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", done.output, re.MULTILINE)
    return {heading: lines.splitlines() for heading, lines in sections}


def loaded(name):
    command = application()
    for word in name.split():
        _, command, _ = command.resolve_command(click.Context(command), [word])
    return command


def listed(lines):
    return [line.split()[0] for line in lines if not line.startswith("   ")]


def test_the_commands_for_stories_alone_come_last():
    heading, lines = help_of("").popitem()
    assert heading.startswith("For stories alone")
    assert listed(lines) == ["new-port", "fuzz", "lint", "sample", "faults"]


@pytest.mark.parametrize("name", [*names_in(application())])
def test_a_help_starts_with_an_example_that_parses(name):
    heading, examples = next(iter(help_of(name).items()))
    assert heading == "Example"
    for example in examples:
        assert example.startswith(f"  twinstep {name}")
        loaded(name).make_context(name, shlex.split(example.removeprefix(f"  twinstep {name}")))


@pytest.mark.parametrize("name", [*names_in(application())])
def test_a_help_lists_a_few_options_first_and_every_option_once(name):
    groups = [listed(lines) for title, lines in help_of(name).items() if "options" in title.lower()]
    flags = [each.opts[0] for each in loaded(name).params if isinstance(each, click.Option)]
    assert len(groups[0]) <= 7
    assert sorted(flag for group in groups for flag in group) == sorted([*flags, "--help"])
