"""The pytest plugin's entry point. See `docs/guides/pytest.md`.

pytest loads this in every project where twinstep is installed, so it imports nothing of twinstep
until an option asks for items.
"""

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
    "twinstep": "Test the engines on twinstep's built-in suite",
    "twinstep_strict": "Fail on warnings too, such as the suite's advisory cases",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    """Each option is also an ini setting."""
    group = parser.getgroup("twinstep")
    for name, meaning in FLAGS.items():
        group.addoption(f"--{name.replace('_', '-')}", action="store_true", help=meaning)
        parser.addini(name, meaning, type="bool", default=False)
    for name, (metavar, meaning) in LISTS.items():
        group.addoption(f"--twinstep-{name}", action="append", metavar=metavar, help=meaning)
        parser.addini(f"twinstep_{name}", meaning, type="linelist")
    for name, (metavar, meaning) in NUMBERS.items():
        group.addoption(f"--twinstep-{name}", metavar=metavar, help=meaning)
        parser.addini(f"twinstep_{name}", meaning)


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
