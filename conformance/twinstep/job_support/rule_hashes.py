"""Hashing the code of behaviour rules, so that `merge` joins only shards with the same rules."""

import ast
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..model import sha256


def rules_hash(path: Path) -> str:
    """Hash a rules file that has been run, with all that it imports, at any depth.

    An installed package counts by its version, as its files differ between systems.
    """
    parts, seen, unread = [_code(path)], set[str](), [(path, "")]
    for file, package in unread:
        for name in _imported(file, package):
            if name in seen or name.partition(".")[0] in ("twinstep", *sys.stdlib_module_names):
                continue
            seen.add(name)
            with suppress(ImportError, ValueError):  # It names a member, or is never imported.
                spec = importlib.util.find_spec(name)
                if not (spec and spec.origin and spec.has_location):
                    continue
                if _is_installed(module := Path(spec.origin)):
                    parts.append(_version(name).encode())
                elif module.suffix == ".py":
                    parts.append(_code(module))
                    unread.append((module, spec.parent or ""))
    return sha256(b"\0".join(parts))


def _code(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")


def _imported(path: Path, package: str) -> Iterator[str]:
    """The name of each module that the file may import, after those of the packages above it."""
    names = []
    with suppress(SyntaxError, ImportError):  # A file that cannot run counts by its bytes alone.
        for node in ast.walk(ast.parse(_code(path))):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                parent = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
                names += [f"{parent}.{alias.name}" for alias in node.names]
    for name in names:
        parts = name.split(".")
        yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))


def _is_installed(module: Path) -> bool:
    return "site-packages" in module.parts or module.is_relative_to(sysconfig.get_path("purelib"))


def _version(module: str) -> str:
    from importlib import metadata  # Slow to import.

    names = [] if "." in module else metadata.packages_distributions().get(module, [])
    return " ".join(f"{name} {metadata.version(name)}" for name in sorted(names))
