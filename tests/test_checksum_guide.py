"""The guide "Guard your checksum", followed command by command and edit by edit."""

import re
import shutil

from support import ROOT, twinstep

GUIDE = (ROOT / "docs/guides/checksum.md").read_text(encoding="utf-8")
BLOCKS = re.compile(r"```(sh|diff|toml)\n(.*?)```\n(?:\n```\n(.*?)```)?", re.DOTALL)
# Nothing that the guide shows depends on these.
FEWER_RUNS = {
    "diff": ["--paths=3", "--explore=0", "--self-checks=0"],
    "selfcheck": ["--paths=2"],
}


def test_each_command_prints_what_the_guide_shows(tmp_path):
    made = shutil.ignore_patterns("twinstep-kit", "__pycache__")
    folder = shutil.copytree(ROOT / "examples/raid", tmp_path / "raid", ignore=made)
    blocks = BLOCKS.findall(GUIDE)
    assert [kind for kind, _, _ in blocks] == ["toml", "sh", "diff", "sh", "diff", "sh", "sh"]
    for kind, text, shown in blocks:
        if kind == "toml":
            assert text in (folder / "twinstep.toml").read_text()
        elif kind == "diff":
            edit(folder, text)
        else:
            for _, job, *words in map(str.split, text.splitlines()):
                done = twinstep(job, *words, *FEWER_RUNS.get(job, ()), cwd=folder)
            assert done.status == ("FAIL" in shown), done
            printed = map(str.rstrip, done.out.splitlines())
            assert all(line in printed for line in shown.splitlines()), done.out
    assert twinstep("diff", "level.json", *FEWER_RUNS["diff"], cwd=folder).status == 0


def edit(folder, diff):
    for name, changes in re.findall(r"^--- (.*)\n((?:-(?!--).*\n\+.*\n)+)", diff, re.MULTILINE):
        source = (folder / name).read_text(encoding="utf-8")
        for old, new in re.findall(r"-(.*)\n\+(.*)\n", changes):
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        (folder / name).write_text(source, encoding="utf-8")
