"""Where the spec, the golden suite and the compiled TypeScript are, installed or in a checkout."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

from .errors import JobError

_PACKAGE = Path(__file__).resolve().parent
INSTALLED = (_PACKAGE / "_data").is_dir()
ROOT = _PACKAGE / "_data" if INSTALLED else _PACKAGE.parents[1]
SPEC = ROOT / "spec"
GOLDEN = ROOT / "golden"
STORY_PAGES = ("protocol.md", "story.md")


@cache
def typescript_build() -> Path:
    """The compiled engine's folder. In a checkout, a stale build is refused."""
    build = ROOT / "ts_engine" / "dist"
    if not INSTALLED and not _is_current(build / "sources.json"):
        raise JobError(f"the TypeScript build is missing or stale; run `make build` in {ROOT}")
    return build


def _is_current(stamp: Path) -> bool:
    try:
        return all(
            hashlib.sha256((ROOT / source).read_bytes()).hexdigest() == digest
            for source, digest in json.loads(stamp.read_bytes()).items()
        )
    except OSError:
        return False


@cache
def source_hash() -> str:
    """A hash of the harness's code. Unlike the version's number, it differs between commits."""
    files = sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix)
    code = b"".join(f.read_bytes() for f in files if not f.is_relative_to(_PACKAGE / "_data"))
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()


@cache
def spec_rules(pages: tuple[str, ...] = (*STORY_PAGES, "execute.md")) -> dict[str, str]:
    """Each rule's name and text."""
    rule = re.compile(r"^\*\*`([^`]+)`\*\* (.+?)(?:\n\n(?!- )|\Z)", re.MULTILINE | re.DOTALL)
    link = re.compile(r"\[([^\]]+)\]\([^)]+\)")
    return {
        name: link.sub(r"\1", " ".join(text.split()))
        for page in pages
        for name, text in rule.findall((SPEC / page).read_text(encoding="utf-8"))
    }


def op_example(op: str) -> tuple[str, str]:
    """The request and the reply that the protocol's table gives for an op."""
    page = (SPEC / "protocol.md").read_text(encoding="utf-8")
    [(request, reply)] = re.findall(rf'^\| `(\{{"op":"{op}".*?)` \| `(.*?)`', page, re.MULTILINE)
    return request, reply
