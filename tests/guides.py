"""Follows a guide block by block, in an empty folder: `python tests/guides.py GUIDE`.

A `sh` block is run, and the plain block after it shows lines of its last command's output, in which
… stands for anything. A `toml` block is added to twinstep.toml. A `java` block is the adapter, and
a `diff` block is an edit of it.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import support

BLOCKS = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def follow(guide, folder):
    """Give the number of commands that were run."""
    adapter, commands = folder / "twinstep-checks/java/Adapter.java", 0
    for kind, text, shown in BLOCKS.findall(guide.read_text(encoding="utf-8")):
        if kind == "sh":
            *earlier, last = text.splitlines()
            for command in earlier:
                run(command, folder, "")
            run(last, folder, shown)
            commands += len(earlier) + 1
        elif kind == "toml":
            with (folder / "twinstep.toml").open("a", encoding="utf-8") as file:
                file.write(text)
        elif kind == "java":
            adapter.write_text(text)
        else:
            lines = text.splitlines(keepends=True)
            old, new = ("".join(x[1:] for x in lines if x[0] != sign) for sign in "+-")
            assert kind == "diff" and adapter.read_text().count(old) == 1, text
            adapter.write_text(adapter.read_text().replace(old, new))
    return commands


def run(command, folder, shown):
    program, *words = shlex.split(command)
    if program != "twinstep":
        subprocess.run([program, *words], cwd=folder, check=True)
        return
    done = support.twinstep(*words, cwd=folder)
    context = f"{command}\n{done.out}{done.err}"
    assert done.status == ("FAIL" in shown), context
    printed = iter(done.out.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.split("…")))
        assert any(re.fullmatch(pattern, each) for each in printed), f"{line}\n{context}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count = follow(Path(sys.argv[1]), Path(scratch))
    assert count, "the guide has no command"
    print(f"followed {count} commands of {sys.argv[1]}")
