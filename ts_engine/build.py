"""Build, lint or test the TypeScript code on the Node of `nodejs-bin`. No other Node is needed."""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import nodejs.node

ENGINE = Path(__file__).resolve().parent
ROOT = ENGINE.parent
DIST = ENGINE / "dist"
FAULTS = ROOT / "conformance/twinstep/families/story/faults/catalogue"
MODULES = ROOT / "node_modules"
NODE = Path(nodejs.node.path)
NPM = next(Path(nodejs.node.__file__).parent.glob("**/node_modules/npm/bin/npm-cli.js"))
TSC = MODULES / "typescript/bin/tsc"
BIOME = MODULES / "@biomejs/biome/bin/biome"


class BuildError(Exception):
    """A step failed. If it ran a tool, that has already printed the details."""


def build() -> None:
    """Bring `dist/` up to date with the sources."""
    # Hashed before compiling, so that an edit made meanwhile leaves the build stale.
    sources = json.dumps({path.relative_to(ROOT).as_posix(): sha256(path) for path in inputs()})
    if read_if_present(DIST / "sources.json") == sources and (DIST / "adapter.js").is_file():
        return
    install(linter=False)
    # Staged on the same file system and then renamed, so that `dist/` is never half written.
    with tempfile.TemporaryDirectory(dir=MODULES, prefix=".staging-") as staging:
        fresh = Path(staging, "dist")
        compile_project("tsconfig.build.json", fresh)
        mark_as_modules(fresh / "kit")
        compile_faults(Path(staging, "edited"), fresh / "faults")
        (fresh / "inkjs").mkdir()
        shutil.copyfile(MODULES / "inkjs/dist/ink-full.js", fresh / "inkjs/inkjs.cjs")
        shutil.copyfile(MODULES / "inkjs/LICENSE.md", fresh / "inkjs/LICENSE.md")
        (fresh / "acorn").mkdir()
        shutil.copyfile(MODULES / "acorn/dist/acorn.js", fresh / "acorn/acorn.cjs")
        shutil.copyfile(MODULES / "acorn/LICENSE", fresh / "acorn/LICENSE")
        (fresh / "sources.json").write_text(sources, encoding="utf-8")
        if DIST.exists():
            DIST.rename(Path(staging, "old"))
        fresh.rename(DIST)


def lint() -> None:
    """Run Biome over all JavaScript and TypeScript, and type-check the TypeScript."""
    install(linter=True)
    run(BIOME, "check", "--error-on-warnings")
    run(TSC, "--project", ENGINE / "tsconfig.json")


def test() -> None:
    """Compile and run the tests of the engine and the kit. `lint` checks their types."""
    install(linter=False)
    # Loading certificates doubles each start of Node, and only installing needs them.
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)
    with tempfile.TemporaryDirectory() as directory:
        compile_project("tsconfig.test.json", Path(directory))
        files = sorted(Path(directory, "test").glob("*.test.js"))
        if not files:
            raise BuildError("there are no test files")
        for file in files:
            print(f"{file.name}: {run_test_file(file)} passed")


def run_test_file(file: Path) -> int:
    """Give the number of tests that passed.

    The file is run directly, because `node --test` on this Node counts files, not tests, and
    would pass a file that holds none.
    """
    done = subprocess.run([NODE, file], cwd=ROOT, capture_output=True, encoding="utf-8")
    passed = re.search(r"^# pass ([1-9]\d*)$", done.stdout, re.MULTILINE)
    if done.returncode != 0 or passed is None:
        print(done.stdout, done.stderr)
        raise BuildError(f"{file.name} failed" if done.returncode else f"{file.name} ran no test")
    return int(passed[1])


def inputs() -> list[Path]:
    """Every file that decides what the build writes."""
    return [
        ROOT / "package.json",
        ROOT / "package-lock.json",
        ENGINE / "build.py",
        ENGINE / "tsconfig.json",
        ENGINE / "tsconfig.build.json",
        *sorted(ENGINE.glob("src/**/*.ts")),
        *sorted(FAULTS.glob("*.toml")),
    ]


def install(*, linter: bool) -> None:
    """Install the locked packages, unless they are there already."""
    stamp = MODULES / ".lock-sha256"
    lock = sha256(ROOT / "package-lock.json")
    if read_if_present(stamp) == lock and (BIOME if linter else TSC).is_file():
        return
    scope = "--include=dev" if linter else "--omit=dev"
    try:
        quietly = ("--no-audit", "--no-fund", "--no-update-notifier")
        run(NPM, "ci", scope, "--ignore-scripts", "--fetch-retries=1", *quietly)
    except BuildError:
        raise BuildError(
            "could not fetch TypeScript and inkjs from npm, which a build from source needs once."
            " npm's reason is above. Check the network, or name a mirror in npm_config_registry;"
            " a wheel of twinstep that was built elsewhere installs without npm"
        ) from None
    stamp.write_text(lock, encoding="utf-8")


def compile_project(config: str, out: Path) -> None:
    run(TSC, "--project", ENGINE / config, "--outDir", out)
    mark_as_modules(out)


def compile_faults(edited: Path, out: Path) -> None:
    """Compile the files that each catalogued fault edits into a folder named for the fault."""
    for catalogue in sorted(FAULTS.glob("*.toml")):
        try:
            for fault in tomllib.loads(catalogue.read_text(encoding="utf-8"))["fault"]:
                if fault.get("twin", "typescript") == "typescript":
                    for edit in fault["edit"]:
                        apply_edit(edit, edited / fault["name"])
        except (tomllib.TOMLDecodeError, KeyError, OSError, BuildError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise BuildError(f"{catalogue.relative_to(ROOT)}: {cause}") from None
    # Each file is compiled apart from its imports. Many faults are type errors as well.
    options = {"noEmit": False, "noCheck": True, "noResolve": True, "types": [], "rootDir": "."}
    config = {"extends": str(ENGINE / "tsconfig.json"), "compilerOptions": options}
    (edited / "tsconfig.json").write_text(json.dumps({**config, "include": ["."]}), "utf-8")
    mark_as_modules(edited)
    run(TSC, "--project", edited, "--outDir", out)


def apply_edit(edit: dict[str, str], folder: Path) -> None:
    """Edit the fault's own copy of a source file."""
    copy = folder / edit["file"]
    text = (copy if copy.exists() else ENGINE / "src" / edit["file"]).read_text(encoding="utf-8")
    if (count := text.count(edit["old"])) != 1:
        raise BuildError(
            f"the fault {folder.name} edits {edit['old']!r}, which must be in {edit['file']} once"
            f" and is there {count} times"
        )
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(text.replace(edit["old"], edit["new"]), encoding="utf-8")


def mark_as_modules(directory: Path) -> None:
    (directory / "package.json").write_text('{"type":"module"}\n', encoding="utf-8")


def run(script: Path, *arguments: str | Path) -> None:
    """Run a Node script in the repository's root."""
    path = os.pathsep.join([str(NODE.parent), os.environ.get("PATH", "")])
    done = subprocess.run([NODE, script, *arguments], cwd=ROOT, env={**os.environ, "PATH": path})
    if done.returncode != 0:
        raise BuildError(f"{script.name} exited with status {done.returncode}")


def read_if_present(path: Path) -> str | None:
    return path.read_text(encoding="utf-8") if path.is_file() else None


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def main() -> None:
    commands = {"build": build, "lint": lint, "test": test}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", default="build", choices=commands)
    try:
        commands[parser.parse_args().command]()
    except BuildError as error:
        sys.exit(f"ts_engine/build.py: {error}")


if __name__ == "__main__":
    main()
