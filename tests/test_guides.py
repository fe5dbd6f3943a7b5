"""The README and the guides, followed block by block as `guides.py` describes.

The commands run as the pages give them, except that options for less work are added. A page that
needs a browser, npm, a JDK or a Dask cluster is followed by another make target.
"""

import re
from dataclasses import replace

import pytest

from fakes import STORY_PAIR
from guides import Block, blocks, follow
from support import ROOT
from twinstep.audit.sampling import EFFORT
from twinstep.self_checks.plans import Effort

PAGES = {
    page.stem: page for page in [*ROOT.glob("docs/start/*.md"), *ROOT.glob("docs/guides/*.md")]
}
README = ROOT / "README.md"

# The files whose recipes follow a page, with `python tests/guides.py PAGE`.
RECIPES = ("Makefile", "kits/check.sh")
# The README's blocks that no page follows, by their start, with the reason.
NOT_RUN = {
    "make conformance": ".ci/run makes both targets, and one of them runs this test",
    "py -m pip install": "it needs Windows; `make windows` runs `check` under Wine",
}

PAIR = [word for engine in STORY_PAIR for word in ("--engine", engine)]
FEW = ["--paths=4", "--explore=0", "--self-checks=0"]
STORIES = {
    "diff": [*PAIR, *FEW],
    "replay": PAIR,
    "explore": [*PAIR, "--paths=10"],
    "check": PAIR,
}
# The pages that are followed here, with the options to add by a command's start.
FOLLOWED = {
    "check": STORIES,
    "checksum": {"diff": FEW, "selfcheck": ["--paths=2"]},
    "ci": {"golden record": ["--paths=20"]},
    "desync": {"diff": ["--self-checks=0"]},
    "diff": STORIES,
    "explore": STORIES,
    "findings": {"diff": FEW},
    "first-steps": {"diff": FEW},
    "functions": {"diff": FEW, "golden record": ["--paths=20"]},
    "golden": {
        "golden record": ["--paths=4"],
        "golden record golden": PAIR,
        "check --golden ferry": PAIR,
        "golden update": PAIR,
    },
    "ink": {"diff": FEW},
    "inputs": {},
    "own-engine": {"diff": ["--paths=40", "--explore=0", "--self-checks=0"]},
    "pytest": {"pytest": ["--twinstep-paths=4"]},
    "rules": STORIES,
    "selfcheck": {"selfcheck": ["--paths=2"]},
    "stories": {},
}


@pytest.fixture
def smaller_defaults(monkeypatch):
    """Make jobs small where no option reaches them, as in `[checks]`."""
    monkeypatch.setattr("twinstep.job_support.settings.SamplingSettings.paths", 12)
    monkeypatch.setattr("twinstep.jobs.diff.DEFAULT_EXPLORE", 0)
    monkeypatch.setattr("twinstep.jobs.selfcheck.ROUND_RUNS", 2)
    # Each further condition would start the engines again.
    monkeypatch.setattr("twinstep.jobs.selfcheck.thorough", lambda _, back: Effort(rollback=back))
    monkeypatch.setattr("twinstep.family.Family.self_check_effort", Effort())
    monkeypatch.setattr("twinstep.audit.auditing.EFFORT", replace(EFFORT, steps=2_000, edits=100))


@pytest.mark.usefixtures("smaller_defaults", "without_spec_cases", "bink_in_memory", "warm_node")
@pytest.mark.usefixtures("without_threads")
@pytest.mark.parametrize("name", [name for name in FOLLOWED if name != "own-engine"])
def test_a_guide_does_what_it_says(name, tmp_path):
    follow(PAGES[name], tmp_path, FOLLOWED[name])


def test_the_guide_to_ones_own_engine_finds_the_lines_of_code(tmp_path, tracing):
    follow(PAGES["own-engine"], tmp_path, FOLLOWED["own-engine"])


def test_the_readme_shows_a_guides_finding_with_its_lines_of_code(tmp_path):
    [excerpt] = [block for block in blocks(README) if block.kind == "excerpt"]
    assert re.search(r"dice\.py:\d+.*dice\.mjs:\d+", excerpt.text, re.DOTALL)
    follow(write_page(tmp_path, [excerpt]), tmp_path)


@pytest.mark.parametrize("name", ["api", "html"])
def test_the_samples_of_a_reference_page_run(name, tmp_path):
    follow(ROOT / f"docs/reference/{name}.md", tmp_path, STORIES)


def test_every_sample_on_a_kits_page_is_one_that_make_kits_follows():
    kinds = {block.kind for page in ROOT.glob("docs/reference/kit-*.md") for block in blocks(page)}
    assert kinds == {"file", "commands"}
    assert not blocks(ROOT / "docs/reference/kits.md")  # No recipe follows that page.


def test_every_page_is_followed_here_or_by_a_make_target():
    recipes = "".join((ROOT / file).read_text(encoding="utf-8") for file in RECIPES)
    calls = "".join(re.findall(r"(?m)^[^#\n]*tests/guides\.py.*\n", recipes))
    assert {*FOLLOWED, *re.findall(r"docs/(?:guides|start)/([\w-]+)\.md", calls)} == {*PAGES}


def test_every_block_is_checked_or_listed_with_a_reason():
    for page in PAGES.values():
        assert [block.text for block in blocks(page) if block.kind is None] == [], page.name
    for page in (README, *PAGES.values()):
        assert not re.search(r"(?m)^([ >]+```|~~~)", page.read_text(encoding="utf-8")), page.name
    unchecked = [block.text for block in blocks(README) if block.kind != "excerpt"]
    assert len(unchecked) == len(NOT_RUN)
    assert all(map(str.startswith, unchecked, NOT_RUN))


@pytest.mark.parametrize(
    "wrong",
    [
        Block("sh", [], "false\ntrue\n", ""),
        Block("sh", [], "twinstep lint absent.json\n", ""),
        Block("console", [], "$ echo one\ntwo\n", ""),
        Block("console", [], "$ echo FAIL\nFAIL\n", ""),
        Block("python", [], "assert False\n", ""),
        Block("python", ["from", "Makefile"], "no such line\n", ""),
        Block("diff", [], "--- page.md\n-no\n-such lines\n+a line\n", ""),
    ],
)
def test_a_wrong_block_fails_its_page(wrong, tmp_path):
    with pytest.raises(AssertionError):
        follow(write_page(tmp_path, [wrong]), tmp_path)


def write_page(folder, page_blocks):
    page = folder / "page.md"
    fenced = (f"```{' '.join([b.language, *b.label])}\n{b.text}```\n" for b in page_blocks)
    page.write_text("".join(fenced), encoding="utf-8")
    return page
