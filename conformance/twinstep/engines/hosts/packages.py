"""Which file an import means, and which files a host may be given.

Names are resolved as Node resolves them, except that a package's build for browsers is preferred.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import JobError
from ...files import is_visible_in
from ...resources import ROOT
from ..spec import SCRIPTS, EngineSpec

_PACKAGE_AND_SUBPATH = re.compile(r"((?:@[^/\\]+/)?[^./\\][^/\\]*)(/.*)?")
_IMITATED = re.compile(r"(node:)?(fs|fs/promises|module|path|process|url)")
_ENDINGS = ("", ".js", ".json", "/index.js", "/index.json")


class Unavailable(Exception):
    """A file or a package cannot be given to the host. The message says why."""


class Packages:
    """The files of one engine: its folder, its adapter's folder, and the packages it imports."""

    def __init__(self, spec: EngineSpec) -> None:
        self.directory = (spec.directory or Path()).resolve()
        if len(spec.command) < 2 or not (self.directory / spec.command[1]).is_file():
            given = f"{self.directory / spec.command[1]} is no file; " if spec.command[1:] else ""
            usage = f"name the adapter after {spec.command[0]}, as in `{spec.command[0]} game.mjs`"
            raise JobError(f"{spec.name}: {given}{usage}")
        self.entry = (self.directory / spec.command[1]).resolve()
        self._folders = {self.directory, self.entry.parent, SCRIPTS, ROOT / "ts_engine" / "dist"}

    def allowed(self, path: Path) -> Path:
        """Give the real path of one of the engine's files. Hidden ones, such as `.env`, are not."""
        real, folders = Path(os.path.realpath(path)), [*self._folders]
        if not any(map(real.is_relative_to, folders)):
            raise Unavailable(
                f"{real} is outside the engine's folder and packages; run twinstep in a folder that"
                " holds it, or set the engine's `directory`"
            )
        if not is_visible_in(real, folders):
            raise Unavailable(f"{real} is hidden, and so it is not served")
        if not real.is_file():
            raise Unavailable(f"{real} is no file")
        return real

    def resolve(self, name: str, importer: Path, how: str) -> Path:
        """Give the file that `importer` means by `name`. `how` is "import" or "require"."""
        scope, manifest = package_of(importer)
        replaced = manifest.get("browser") if isinstance(manifest.get("browser"), dict) else {}
        if replaced and replaced.get(name) is False:
            return SCRIPTS / "empty.cjs"
        if how == "import" and _IMITATED.fullmatch(name):
            return SCRIPTS / "node.cjs"
        if name.startswith("#"):
            target = _mapped(manifest.get("imports", {}), name, how)
            if target is None:
                raise Unavailable(f"{scope / 'package.json'} has no {name} among its `imports`")
            return self.resolve(target, scope / "package.json", how)
        if name.startswith(".") or Path(name).is_absolute():
            return self._file(importer.parent / name)
        return self._in_package(name, importer, how)

    def _in_package(self, name: str, importer: Path, how: str) -> Path:
        named = _PACKAGE_AND_SUBPATH.fullmatch(name)
        places = (each / "node_modules" / named[1] for each in importer.parents if named)
        folder = next(filter(os.path.isdir, places), None)
        if not named or not folder or ".." in name.split("/"):
            raise Unavailable(
                f"{importer} imports {name}, which is in no node_modules folder. Only Node has"
                " Node's own modules; if the kit imports one, upgrade it with `twinstep kit`"
            )
        folder = folder.resolve()
        self._folders.add(folder)
        exports, subpath = _manifest(folder).get("exports"), f".{named[2] or ''}"
        if exports is None:
            return self._file(folder / subpath)
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        if (target := _mapped(exports, subpath, how)) is None:
            raise Unavailable(f"{importer} imports {name}, which {folder} does not export")
        return self._file(folder / target)

    def _file(self, path: Path) -> Path:
        """Give the file that a path means, with or without its ending, or a folder's main file."""
        manifest = _manifest(path)
        mains = [manifest.get(member) for member in ("browser", "main", "module")]
        stems = [*(path / main for main in mains if isinstance(main, str)), path]
        files = (Path(f"{stem}{ending}") for stem in stems for ending in _ENDINGS)
        found = self.allowed(next(filter(os.path.isfile, files), path))
        scope, manifest = package_of(found)
        if isinstance(replaced := manifest.get("browser"), dict):
            for original, other in replaced.items():
                if scope / original == found:
                    return self.allowed(scope / other) if other else SCRIPTS / "empty.cjs"
        return found


def package_of(file: Path) -> tuple[Path, dict[str, Any]]:
    """Give the nearest folder with a package.json, and what that holds."""
    holding = (folder for folder in file.parents if (folder / "package.json").is_file())
    folder = next(holding, file.parent)
    return folder, _manifest(folder)


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "package.json").read_bytes()))
    except OSError:
        return {}
    except (ValueError, TypeError) as error:
        raise Unavailable(f"{folder / 'package.json'} cannot be read: {error}") from None


def _mapped(table: dict[str, Any], name: str, how: str) -> str | None:
    """Look a name up in a package's `exports` or `imports`. The longest pattern wins."""
    if name in table:
        return next(_targets(table[name], how), None)
    for pattern in sorted(table, key=lambda key: (key.find("*"), len(key)), reverse=True):
        if match := re.fullmatch(re.escape(pattern).replace(r"\*", "(.+)"), name):
            return next(
                (each.replace("*", match[1]) for each in _targets(table[pattern], how)), None
            )
    return None


def _targets(target: object, how: str) -> Iterator[str]:
    if isinstance(target, str):
        yield target
    elif isinstance(target, list):
        for each in target:
            yield from _targets(each, how)
    elif isinstance(target, dict):
        for condition, each in target.items():
            if condition in ("browser", how, "default"):
                yield from _targets(each, how)
