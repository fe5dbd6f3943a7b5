"""Rewriting an adapter's files so that a host with no module resolution can load them.

A file has two views. As a `module`, each of its imports names an address. As a `script`, a CommonJS
file is a function for `require` to call. Both keep every line in its place, so stack traces hold.
"""

import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..environment import SECRET_NAME, inherited_environment
from ..spec import EngineSpec
from .packages import Packages, Unavailable, package_of

_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
# Comments, strings and regular expressions are matched so that nothing is found inside them.
_TOKEN = re.compile(
    rf"""//[^\n]* | /\*.*?\*/ | {_STRING} | `(?:[^`\\]++|\\.)*+`
    | (?:[=(,:;!&|?{{\[]|\breturn)\s*+/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/
    | (?<![\w$.])(?:
        (?P<keyword>(?:from|import)\s*)(?P<name>{_STRING})(?:[ \t]*(?:with|assert)\s*\{{.*?\}})?
        | (?P<call>import[ \t]*\()(?![^()]*\)[ \t]*\{{)
        | (?P<export>export)(?:\s*[{{*]|\s+(?:default|const|let|var|function|class|async)\b)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ASSIGNED = re.compile(r"""\bexports(?:\.|\[["']|,\s*["'])([A-Za-z_$][\w$]*)""")
_LISTED = re.compile(r"\bmodule\.exports\s*=\s*\{([^}]*)")
_PASSED_ON = re.compile(
    r"""(?:module\.exports\s*=|__export(?:Star)?\(|\.\.\.)\s*require\(["']([^"']+)"""
)


@dataclass(frozen=True)
class Modules:
    packages: Packages
    address: Callable[[Path, str], str]
    """Gives the address at which the host loads a view of a file."""
    log: Callable[[str], object]

    def locate(self, name: str, importer: str, how: str) -> dict[str, str]:
        """Answer a host that has met `import()` or `require()`."""
        try:
            path = self.packages.resolve(name, self.packages.allowed(from_host(importer)), how)
        except Unavailable as error:
            return {"error": str(error)}
        view = "module" if how == "import" else "script"
        return {"path": for_host(path), "address": self.address(path, view)}

    def text(self, path: Path, view: str) -> str:
        source = re.sub(r"\A#!", "//", _read(path))
        here = json.dumps(for_host(path))
        if view == "module" and not _is_module(path, source):
            names = sorted(self._exported(path, set()) - {"default"})
            exports = "".join(
                f"const e{n} = all?.{name}; export {{ e{n} as {name} }};"
                for n, name in enumerate(names)
            )
            return f"const all = twinstepHost.require({here}, {here}); export default all;{exports}"
        if path.suffix == ".json":
            source = f"module.exports = JSON.parse({json.dumps(source)});"
        pieces, end = [], 0
        for token in _tokens(source):
            if token["call"]:
                new = f"twinstepHost.import({here}, "
            elif token["name"]:
                new = token["keyword"] + json.dumps(self._imported(token["name"][1:-1], path))
            else:
                continue
            lost_lines = token[0].count("\n") - new.count("\n")
            pieces += [source[end : token.start()], new, "\n" * lost_lines]
            end = token.end()
        source = "".join([*pieces, source[end:]])
        if view == "module":
            return source
        return f"(function (exports, require, module, __filename, __dirname) {{{source}\n}})"

    def _imported(self, name: str, importer: Path) -> str:
        try:
            return self.address(self.packages.resolve(name, importer, "import"), "module")
        except Unavailable as error:
            self.log(f"{error}\n")  # The host's own message will not say why.
            return "/unavailable"

    def _exported(self, path: Path, seen: set[Path]) -> set[str]:
        """Guess the names that a CommonJS file exports from its text, as Node does."""
        seen.add(path)
        source = _read(path)
        names = {*_ASSIGNED.findall(source)}
        for members in _LISTED.findall(source):
            names.update(re.findall(r"""(?:^|,)\s*["']?([A-Za-z_$][\w$]*)""", members))
        for name in _PASSED_ON.findall(source):
            with suppress(Unavailable):
                if (other := self.packages.resolve(name, path, "require")) not in seen:
                    names |= self._exported(other, seen)
        return names


def start_message(spec: EngineSpec, packages: Packages) -> str:
    """Tell a host what to run. It gets no inherited secret, since a browser has extensions."""
    inherited = {
        name: value
        for name, value in inherited_environment().items()
        if name not in spec.withheld and not SECRET_NAME.search(name)
    }
    return json.dumps(
        {
            "argv": [spec.command[0], for_host(packages.entry), *spec.command[2:]],
            "env": {**inherited, "TWINSTEP_ENGINE": "1", **spec.environment},
            "directory": for_host(packages.directory),
        }
    )


def for_host(path: Path) -> str:
    """Spell a path as a URL's is spelled, which on Windows is `/C:/game`."""
    return "/" + path.as_posix().removeprefix("/")


def from_host(path: str) -> Path:
    return Path(os.path.normpath(path.removeprefix("/") if sys.platform == "win32" else path))


def _read(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig", errors="replace")


@lru_cache(maxsize=1024)
def _tokens(source: str) -> list[re.Match[str]]:
    """List a text's imports and exports. They are kept, as each fresh engine loads it again."""
    return [token for token in _TOKEN.finditer(source) if token.lastgroup]


def _is_module(path: Path, source: str) -> bool:
    if path.suffix in (".mjs", ".cjs", ".json"):
        return path.suffix == ".mjs"
    declared = package_of(path)[1].get("type") == "module"
    return declared or any(not token["call"] for token in _tokens(source))
