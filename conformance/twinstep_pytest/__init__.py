"""The pytest plugin's entry point. See `docs/guides/pytest.md`.

The plugin makes a test item of each declared check or each case of the suite, and of each job that
the options name. `plan.py` reads the options, `items.py` runs the jobs and turns their reports into
outcomes, and `plugin.py` holds the hooks. pytest loads this module in every project where twinstep
is installed, so it imports nothing of twinstep until an option asks for items.
"""

from typing import Any

import pytest

ROOT_ID = "twinstep"
SELECTORS = (
    "twinstep",
    "twinstep_engine",
    "twinstep_golden",
    "twinstep_diff",
    "twinstep_selfcheck",
)

LISTS = {
    "engine": ("NAME[=COMMAND]", "An engine to test; by default those of twinstep.toml"),
    "golden": ("FILE", "A golden file, or a wildcard, to check each engine against"),
    "diff": ("PROGRAM", "A program, a folder or a wildcard to compare the engines on"),
    "selfcheck": ("PROGRAM", "A program, a folder or a wildcard to check each engine alone on"),
    "ignore": ("FIELD", "A field that golden files and diffs leave out"),
    "float32": ("FIELD", "A field that golden files and diffs compare as a 32-bit float"),
    "ulps": ("FIELD=N", "A field whose floats may differ by N units in the last place"),
    "within": ("FIELD=X", "A field whose numbers may differ by X"),
}
NUMBERS = {
    "paths": ("N", "Sampled runs for each diff and selfcheck"),
    "rollback": ("N", "How many steps each diff and selfcheck rolls back"),
    "timeout": ("SECONDS", "How long an engine may take over one reply"),
}
FLAGS = {
    "twinstep": "Run the [checks] of twinstep.toml, or else twinstep's built-in suite",
    "twinstep_strict": "Fail on warnings too, such as the suite's advisory cases",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add each option, and an ini setting of the same name."""
    group = parser.getgroup("twinstep")
    for name, meaning in FLAGS.items():
        group.addoption(f"--{name.replace('_', '-')}", action="store_true", help=meaning)
        parser.addini(name, meaning, type="bool", default=False)
    for name, (metavar, meaning) in LISTS.items():
        group.addoption(f"--twinstep-{name}", action="append", metavar=metavar, help=meaning)
        parser.addini(f"twinstep_{name}", meaning, type="linelist")
    for name, (metavar, meaning) in NUMBERS.items():
        group.addoption(f"--twinstep-{name}", metavar=metavar, help=meaning)
        parser.addini(f"twinstep_{name}", meaning, type=_number_type(), default=None)


def _number_type() -> Any:
    """Give the type of a numeric setting. From pytest 9, a TOML table keeps its values' types."""
    if pytest.version_tuple >= (9, 2):
        return int | float | str
    return "float" if pytest.version_tuple >= (9,) else "string"


def pytest_configure(config: pytest.Config) -> None:
    node_ids = [argument for argument in config.args if argument.startswith(f"{ROOT_ID}::")]
    if node_ids or _is_wanted(config):
        from .plugin import Plugin

        config.pluginmanager.register(Plugin(config, ROOT_ID, node_ids), "twinstep-items")


def _is_wanted(config: pytest.Config) -> bool:
    if any(config.getoption(name) for name in SELECTORS):
        return True
    if not any(config.getini(name) for name in SELECTORS):
        return False
    # Settings add items to a run of whole folders, but not to a run of single files or tests.
    here = config.invocation_params.dir
    named = config.args_source is pytest.Config.ArgsSource.ARGS
    return not named or any((here / argument).is_dir() for argument in config.args)
