"""The guide to desyncs, followed command by command."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from nodejs import node

from support import ROOT

BLOCKS = re.compile(r"```sh\n(.*?)```\n(?:\n```\n(.*?)```)?", re.DOTALL)


def test_each_command_prints_what_the_guide_shows(tmp_path):
    made = shutil.ignore_patterns("twinstep-kit", "*.jsonl", "regressions.json", "__pycache__")
    folder = shutil.copytree(ROOT / "examples/duel", tmp_path / "duel", ignore=made)
    programs = [str(Path(program).parent) for program in (sys.executable, node.path)]
    environment = {**os.environ, "PATH": os.pathsep.join([*programs, os.environ["PATH"]])}
    blocks = BLOCKS.findall((ROOT / "docs/guides/desync.md").read_text(encoding="utf-8"))
    assert len(blocks) == 6
    for commands, shown in blocks:
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == bool(re.search("FAIL|went wrong", shown)), done
        printed = iter(done.stdout.splitlines())
        for line in shown.splitlines():
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, each) for each in printed), done.stdout
