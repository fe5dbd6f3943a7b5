"""The README's finding, and the commands of the guides that have no test file of their own.

The commands run as the guides give them, except that options for fewer runs are added.
"""

import re
import shlex
import shutil

import pytest

from fakes import STORY_PAIR
from support import ROOT, twinstep

ENGINES = [word for engine in STORY_PAIR for word in ("--engine", engine)]
# The options to add, by a command's first words.
CHEAPER = {
    "diff": [*ENGINES, "--paths=4", "--explore=0", "--self-checks=0"],
    "replay": ENGINES,
    "explore": [*ENGINES, "--paths=10"],
    "golden record": [*ENGINES, "--paths=4"],
    "golden update": ENGINES,
    "check": ENGINES,
}


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [block for kind, block in found if kind == language]


def assert_shows(done, shown):
    """Each line that a page shows was printed, in that order. In a line, … stands for any text."""
    printed = iter(done.out.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.split("…")))
        assert any(re.fullmatch(pattern, each) for each in printed), f"{line}\n{done.out}"


@pytest.mark.parametrize(
    ("guide", "count"),
    [
        ("diff", 3),
        ("explore", 3),
        ("golden", 3),
        ("rules", 1),
        ("scale", 4),
        ("stories", 2),
    ],
)
def test_a_guides_commands_on_the_shipped_stories_pass(guide, count, tmp_path, without_spec_cases):
    for folder in ("golden/stories", "examples/rules"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "examples/vault.json", tmp_path / "examples")
    # The other blocks need the reader's own game, or a Dask cluster.
    runnable = [
        block
        for block in blocks(f"docs/guides/{guide}.md", "sh")
        if "rules.json" not in block and "dask" not in block
    ]
    commands = "".join(runnable).splitlines()
    assert len(commands) == count
    for command in commands:
        _, *words = shlex.split(command)
        if "*" in words[-1]:
            words[-1:] = tmp_path.glob(words[-1])
        added = CHEAPER.get(words[0]) or CHEAPER.get(" ".join(map(str, words[:2])), [])
        done = twinstep(*words, *added, cwd=tmp_path)
        assert done.status == 0, f"{command}\n{done.out}{done.err}"


def test_the_dice_example_gives_the_finding_that_the_readme_and_its_guide_show(tmp_path, tracing):
    made = shutil.ignore_patterns("twinstep-kit", "__pycache__")
    folder = shutil.copytree(ROOT / "examples/dice", tmp_path / "dice", ignore=made)
    (folder / "dice.mjs").write_text(blocks("docs/guides/own-engine.md", "js")[0])
    done = twinstep("diff", "rules.json", "--self-checks=0", cwd=folder)
    assert done.status == 1
    for page in ("README.md", "docs/guides/own-engine.md"):
        command, shown = blocks(page, "console")[0].split("\n", 1)
        assert command == "$ twinstep diff rules.json"
        assert_shows(done, shown)


def test_the_guide_to_selfcheck_finds_its_bug_and_passes_once_it_is_mended(tmp_path):
    page = "docs/guides/selfcheck.md"
    [game], [commands], [shown] = (blocks(page, kind)[:1] for kind in ("python", "sh", ""))
    (_, rules, _, file), (_, *words) = map(shlex.split, commands.splitlines())
    (tmp_path / file).write_text(rules)
    (tmp_path / "game.py").write_text(game)
    done = twinstep(*words, "--paths=2", cwd=tmp_path)
    assert done.status == 1
    assert_shows(done, re.sub(r"\d+ runs", "… runs", shown))
    [rerun] = re.findall(r"rerun: twinstep (.*)", shown)
    assert twinstep(*shlex.split(rerun), cwd=tmp_path).status == 1
    (tmp_path / "game.py").write_text(
        game.replace("self.mines.update(mines)", "self.mines = mines")
    )
    assert twinstep(*shlex.split(rerun), cwd=tmp_path).status == 0
