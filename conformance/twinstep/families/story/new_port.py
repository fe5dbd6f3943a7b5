"""Starting a port: a project that speaks the protocol, with its own copy of the spec."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path

from ...errors import JobError
from ...files import file_errors, read_text
from ...resources import GOLDEN, ROOT, SPEC

LANGUAGES = ("go", "rust", "python", "typescript", "csharp", "java")
_TEMPLATES = Path(__file__).with_name("templates")
_OUTWARD_LINK = re.compile(r"\[([^\]]+)\]\(\.\./[^)]*\)")


def new_port(language: str, directory: Path) -> None:
    """Write the project into a new or empty directory, or else leave everything as it was."""
    if language not in LANGUAGES:
        raise JobError(f"no starter for {language!r}; use one of {', '.join(LANGUAGES)}")
    files = _project_files(language) | _spec_files()
    with file_errors(directory, "write"):
        # Resolved, so that the folder looked into is the folder written, even past "new/..".
        target = directory.resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise JobError(f"{directory}: exists, and is not an empty directory; name a new one")
        _write_all({target / name: text for name, text in files.items()})


def _project_files(language: str) -> dict[Path, str]:
    root = _TEMPLATES / language
    files = {
        path.relative_to(root).with_suffix(""): read_text(path) for path in root.rglob("*.tmpl")
    }
    if language == "java":  # The JDK cannot read JSON, so the port takes the kit's reader.
        reader = read_text(ROOT / "kits/java/kit/Json.java")
        files[Path("Json.java")] = reader.removeprefix("package twinstep;").lstrip()
    return files


def _spec_files() -> dict[Path, str]:
    files = {Path(page.name): _mend_links(read_text(page)) for page in SPEC.glob("*.md")}
    files |= {path.relative_to(SPEC): read_text(path) for path in SPEC.glob("schemas/*.json")}
    files[Path("ferry.json")] = read_text(GOLDEN / "stories/ferry.json")
    return {"spec" / name: text for name, text in files.items()}


def _mend_links(page: str) -> str:
    """Point at the copy of ferry.json. Any other link out of the spec keeps only its words."""
    return _OUTWARD_LINK.sub(r"\1", page.replace("(../golden/stories/ferry.json)", "(ferry.json)"))


def _write_all(files: dict[Path, str]) -> None:
    # In place, not by renaming a draft: the directory may be the one that the user's shell is in.
    with ExitStack() as undo:
        for path, text in files.items():
            for folder in reversed(path.parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(_remove, folder)
            with path.open("xb") as file:
                undo.callback(_remove, path)
                file.write(text.encode())
        undo.pop_all()


def _remove(path: Path) -> None:
    with suppress(OSError):  # The error that stopped the writing is the one to report.
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink()
