"""Follows a page of the manual block by block: `python tests/guides.py PAGE…`.

The page is followed in a new folder, which has a copy of each path of the repository that its
commands name. What follows a block's opening fence says what the block is:

- `sh`, `console`: commands, in a console block after `$ `. A plain block straight after an `sh`
  block is its last command's output. The lines shown must be printed in that order, and … stands
  for any text. The exit status must be 1 where they hold FAIL, and otherwise 0. A rerun command
  that they show must fail too.
- `LANGUAGE FILE`: that file. A TOML block is added to the file's end.
- `LANGUAGE from PATH`: lines of that file of the repository.
- `diff`: edits of the file that a `--- FILE` line names, or else of the last one that was written.
- `python`: a script, which is run.
"""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path

from nodejs import node

from support import ROOT, twinstep
from test_pytest_plugin import run_pytest

FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```\n(?:\n```\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
REPOSITORY_PATH = re.compile(r"(?<![\w/])(?:examples|golden|kits|ts_engine)/[\w./-]*")
BUILT = shutil.ignore_patterns("twinstep-kit", "__pycache__", "build", "*.golden.jsonl")
DASK_PORT = "8786"


@dataclass
class Block:
    language: str
    label: list[str]
    """The words after the language."""
    text: str
    shown: str
    """The plain block that follows."""

    @property
    def kind(self):
        """What following the page does with the block, or None if that cannot check it."""
        match self.language, self.label:
            case _, ["from", _]:
                kind = "excerpt"
            case _, [_]:
                kind = "file"
            case "sh", []:
                return "commands"
            case "console", []:
                kind = "commands"
            case (("diff" | "python"), []):
                kind = self.language
            case _:
                return None
        return None if self.shown else kind

    def commands(self):
        """Each command, with the output that is shown for it."""
        text = self.text.replace("\\\n", "")
        if self.language == "console":
            return [part.split("\n", 1) for part in re.split(r"(?m)^\$ ", text)[1:]]
        *earlier, last = text.splitlines()
        return [*((command, "") for command in earlier), (last, self.shown)]


def blocks(page):
    found = FENCED.findall(Path(page).read_text(encoding="utf-8"))
    return [Block(info.split(" ")[0], info.split()[1:], text, shown) for info, text, shown in found]


def assert_shows(shown, text):
    """Each line that is shown is in the text, in that order. In a line, … stands for any text."""
    lines = (line.strip() for line in text.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.strip().split("…")))
        assert any(re.fullmatch(pattern, each) for each in lines), f"{line}\nis not in:\n{text}"


class Reader:
    """One who follows a page in a folder. `added` gives options to add, by a command's start."""

    def __init__(self, folder, added, cleanup):
        self.folder, self.added, self.cleanup = folder, added, cleanup
        self.written = None
        programs = [str(Path(program).parent) for program in (sys.executable, node.path)]
        self.environment = {**os.environ, "PATH": os.pathsep.join([*programs, os.environ["PATH"]])}
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = str(unused.getsockname()[1])  # Dask's usual port may be someone else's.

    def read(self, block):
        match block.kind:
            case "excerpt":
                assert_shows(block.text, (ROOT / block.label[1]).read_text(encoding="utf-8"))
            case "file":
                self.written = self.folder / block.label[0]
                mode = "a" if block.language == "toml" else "w"
                with self.written.open(mode, encoding="utf-8") as file:
                    file.write(block.text)
            case "diff":
                self.edit(block.text)
            case "python":
                with chdir(self.folder):
                    exec(block.text, {})
            case "commands":
                for command, shown in block.commands():
                    self.run(command.replace(DASK_PORT, self.port), shown)

    def edit(self, diff):
        """Apply each hunk: its lines of context, then those removed, then those added."""
        path = self.written
        hunks = re.findall(r"(?m)^--- (.*)\n|((?:^ .*\n)*(?:^-(?!--).*\n)*(?:^\+.*\n)+)", diff)
        assert "".join(f"--- {name}\n" if name else hunk for name, hunk in hunks) == diff
        for name, hunk in hunks:
            if name:
                path = self.folder / name
                continue
            lines = hunk.splitlines(keepends=True)
            old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
            source = path.read_text(encoding="utf-8")
            assert source.count(old) == 1, hunk
            path.write_text(source.replace(old, new), encoding="utf-8")

    def run(self, command, shown):
        program, *words = shlex.split(command, comments=True)
        if program == "cd":
            self.folder /= words[0]
            return
        if command.endswith("&"):
            self.start(command.removesuffix("&"))
            return
        for start, options in self.added.items():
            if command.startswith((start, f"twinstep {start}")):
                words += options
        in_this_process = {"twinstep": self.twinstep, "pytest": self.pytest}.get(program)
        status, output = in_this_process(words) if in_this_process else self.shell(command)
        assert status == ("FAIL" in shown), f"{command}\ngave exit status {status}:\n{output}"
        assert_shows(shown, output)
        if "rerun: " in shown:
            rerun = re.search("rerun: twinstep (.*)", output)[1]
            assert self.twinstep(shlex.split(rerun))[0] == 1, rerun

    def twinstep(self, words):
        files = [sorted(self.folder.glob(word)) if "/*." in word else [word] for word in words]
        done = twinstep(*(word for each in files for word in each), cwd=self.folder)
        return done.status, done.out + done.err

    def pytest(self, words):
        ran = run_pytest(self.folder, "-v", *words)  # -v undoes the helper's -q.
        return ran.status, ran.out

    def shell(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.folder, env=self.environment, capture_output=True
        )
        return done.returncode, (done.stdout + done.stderr).decode()

    def start(self, command):
        """Leave the command running until the end of the page."""
        options = {"cwd": self.folder, "env": self.environment, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, shell=True, start_new_session=True, **options)
        self.cleanup.enter_context(process)
        self.cleanup.callback(os.killpg, process.pid, signal.SIGKILL)


def copy_named_paths(page, folder):
    texts = (block.text for block in blocks(page) if block.kind in ("commands", "python"))
    for name in sorted({*REPOSITORY_PATH.findall("".join(texts))}):
        source, copy = ROOT / name, folder / name
        if source.is_dir():
            shutil.copytree(source, copy, ignore=BUILT, dirs_exist_ok=True)
        elif source.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)


def follow(page, folder, added=None):
    copy_named_paths(page, folder)
    with ExitStack() as cleanup:
        reader = Reader(folder, added or {}, cleanup)
        for block in blocks(page):
            reader.read(block)


if __name__ == "__main__":
    for page in sys.argv[1:]:
        assert any(block.kind == "commands" for block in blocks(page)), f"{page} has no command"
        with tempfile.TemporaryDirectory() as scratch:
            follow(page, Path(scratch))
        print(f"followed {page}")
