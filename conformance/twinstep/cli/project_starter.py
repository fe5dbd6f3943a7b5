"""The files that `twinstep init` writes, and what it tells the user to do with them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from ..engines.config import DEFAULT_PATH, declared_checks, read_config
from ..errors import JobError
from ..files import read_text
from .copying import kit_files, write_missing

FOLDER = Path("twinstep-checks")
LEVEL = FOLDER / "level.txt"
CASES = FOLDER / "game.golden.jsonl"
WORKFLOW = Path(".github/workflows/twinstep.yml")
ATTRIBUTES = "*.golden.jsonl text eol=lf"
SOURCE_VARIABLE = "${{ vars.TWINSTEP_SOURCE }}"
JAVA_STEP = """\
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
"""


@dataclass(frozen=True)
class Language:
    adapter: str
    kit_folder: str
    command: str
    build: str = ""


LANGUAGES = {
    "python": Language("adapter.py", "twinstep_kit", "{python} adapter.py"),
    "javascript": Language("adapter.mjs", "twinstep-kit", "{node} adapter.mjs"),
    "java": Language(
        "java/Adapter.java",
        "java/twinstep",
        "java -cp build Adapter",
        "javac -encoding UTF-8 -d build -sourcepath java java/Adapter.java",
    ),
}
DEFAULT_LANGUAGES = ("python", "javascript")


def set_up(languages: Sequence[str]) -> list[str]:
    """Write what the current folder lacks, and give the lines to print.

    A project that has a twinstep.toml gets adapters only for the languages that it asks for.
    """
    if unknown := [name for name in languages if name not in LANGUAGES]:
        raise JobError(
            f"init has no adapter for {unknown[0]!r}; use one of {', '.join(LANGUAGES)}, or copy"
            " another language's kit with `twinstep kit`"
        )
    is_new = not _exists(DEFAULT_PATH)
    languages = [*dict.fromkeys(languages or (DEFAULT_LANGUAGES if is_new else ()))]
    declared = [] if is_new else [*read_config(DEFAULT_PATH)]
    added = [name for name in languages if name not in declared]
    files = _adapter_files(added)
    if is_new:
        files[LEVEL] = b"1 3 0 5 2 8\n"
    # These are the user's to edit, so one that is there is kept, whatever it holds.
    settings = {_attributes_file(): f"{ATTRIBUTES}\n", WORKFLOW: _workflow("java" in languages)}
    if added:
        settings[FOLDER / ".gitignore"] = "__pycache__/\n/build/\n"
    settings[DEFAULT_PATH] = _configuration(languages)  # Last, so that a rerun finishes the work.
    kept = [path for path in settings if _exists(path)]
    files |= {path: text.encode() for path, text in settings.items() if path not in kept}
    written = write_missing(files, "twinstep init", "Move it away first")

    kits = [FOLDER / LANGUAGES[name].kit_folder for name in added]
    shown = dict.fromkeys(next((k for k in kits if k in path.parents), path) for path in written)
    steps = [*(_first_steps(added) if is_new else _further_steps(added)), *_ci_steps(added, kept)]
    return [
        *(f"wrote {path.as_posix()}" for path in shown),
        *(f"kept  {path.as_posix()}" for path in kept),
        "",
        "Next:",
        *"\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)).split("\n"),
    ]


def _exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _template(name: str) -> str:
    return read_text(Path(__file__).with_name("templates") / f"{name}.tmpl")


def _adapter_files(languages: Sequence[str]) -> dict[Path, bytes]:
    files = {}
    for name in languages:
        language = LANGUAGES[name]
        files[FOLDER / language.adapter] = _template(Path(language.adapter).name).encode()
        files |= {FOLDER / language.kit_folder / p: data for p, data in kit_files(name).items()}
    return files


def _attributes_file() -> Path:
    """A repository's own file cannot be added to, but git also reads one in a subfolder."""
    own = Path(".gitattributes")
    if _exists(own) and not (own.is_file() and ATTRIBUTES.encode() in own.read_bytes()):
        return FOLDER / own
    return own


def _engine_table(name: str) -> str:
    language = LANGUAGES[name]
    keys = {"directory": FOLDER.name, "build": language.build, "command": language.command}
    return f"[engines.{name}]\n" + "".join(f'{key} = "{v}"\n' for key, v in keys.items() if v)


def _configuration(languages: Sequence[str]) -> str:
    level = f'["{LEVEL.as_posix()}"]'
    return "\n".join(
        [
            "version = 1\n",
            "# The first engine is the reference.",
            *map(_engine_table, languages),
            "# If the game has a checksum of its own, report it as a variable, and name it here.",
            "# [checksum]",
            '# field = "checksum"\n',
            "# What `twinstep check` runs. Each takes files, folders and wildcards.",
            "[checks]",
            f"{'' if len(languages) > 1 else '# '}diff = {level}",
            f"selfcheck = {level}",
            f'# golden = ["{CASES.as_posix()}"]',
            '# runs = ["replays"]',
            '# regressions = ["regressions.json"]',
            '# vectors = ["vectors.jsonl"]\n',
        ]
    )


def _workflow(with_java: bool) -> str:
    inside = _path_in_repository()
    fillings = {
        "{java}": JAVA_STEP if with_java else "",
        "{source}": json.dumps(_source()),
        "{directory}\n": f"        working-directory: {json.dumps(inside)}\n" if inside else "",
    }
    text = _template("workflow.yml")
    return re.sub("|".join(map(re.escape, fillings)), lambda found: fillings[found[0]], text)


def _path_in_repository() -> str | None:
    """Give the way from the repository's root to the current folder, if they are not the same."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    return None if root == here else here.relative_to(root).as_posix()


def _source() -> str:
    """Say where pip finds this same twinstep. A folder on this machine is of no use to CI.

    A bare name is never given, since on a public index it may be someone else's package.
    """
    origin = json.loads(distribution("twinstep").read_text("direct_url.json") or "{}")
    address = re.fullmatch(r"https://(?:[^/]*@)?([\w./:~+-]+)", origin.get("url", ""))
    if address and origin.get("vcs_info", {}).get("vcs") == "git":
        return f"git+https://{address[1]}@{origin['vcs_info']['commit_id']}"
    return SOURCE_VARIABLE


def _adapters(languages: Sequence[str]) -> str:
    return " and ".join((FOLDER / LANGUAGES[name].adapter).as_posix() for name in languages)


def _first_steps(languages: Sequence[str]) -> Iterator[str]:
    yield "Run `twinstep check`. It passes, on a sample game."
    yield f"Edit {_adapters(languages)} to call your game."
    yield f"In twinstep.toml, list your own levels in place of {LEVEL.as_posix()}."
    yield (
        "Record the game's cases, and take the # from `golden` in twinstep.toml:\n"
        f"   twinstep golden record {LEVEL.as_posix()} --cases --out {CASES.as_posix()}"
    )


def _further_steps(languages: Sequence[str]) -> Iterator[str]:
    for name in languages:
        yield "Add this to twinstep.toml:\n   " + _engine_table(name).strip().replace("\n", "\n   ")
    if languages:
        yield f"Edit {_adapters(languages)} to call your game, and to give its `family`."
    if not declared_checks(DEFAULT_PATH):
        yield 'Add your programs to twinstep.toml:\n   [checks]\n   diff = ["levels"]'
    yield "Run `twinstep check`."


def _ci_steps(languages: Sequence[str], kept: Sequence[Path]) -> Iterator[str]:
    if WORKFLOW in kept:
        if "java" in languages:
            yield f"Add this step to {WORKFLOW.as_posix()}:\n{JAVA_STEP.rstrip()}"
        return
    if _path_in_repository():
        yield f"Move {WORKFLOW.as_posix()} to the repository's root, where GitHub looks for it."
    if _source() == SOURCE_VARIABLE:
        yield "On GitHub, set the repository variable TWINSTEP_SOURCE to git+URL of twinstep."
