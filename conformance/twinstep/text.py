"""Showing other people's text so that it stays text, with nothing in it invisible."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

# A choice that is shown as it is written is folded only from this many repeats.
FOLDED_REPEATS = 5
TIMES = "\N{MULTIPLICATION SIGN}"


def printable(text: str) -> str:
    """Make one line, with control characters and every space but U+0020 written as escapes."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() else json.dumps(c)[1:-1].replace("\x7f", r"\u007f") for c in text
    )


def printable_lines(text: str) -> str:
    """Make each line `printable`, and keep the line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def without_workflow_commands(text: str) -> str:
    """On GitHub Actions, escape what its runner would obey in a log.

    That is `::` at the start of a line, after any spaces, and `##[` anywhere.
    """
    if not on_github():
        return text
    return re.sub(r"(?m)^(\s*:):", r"\1\\u003a", text).replace("##[", "##\\u005b")


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def quoted(value: object) -> str:
    """Write a value as JSON, which shows its type and the whitespace at its ends."""
    return printable(json.dumps(value, ensure_ascii=False))


def clipped(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text):,} characters)"


def excerpt(text: str, end: int, start: int = 0) -> str:
    """Give `text[start:end]`, with an ellipsis on each side that is cut."""
    return "…" * (start > 0) + text[start:end] + "…" * (len(text) > end)


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    """Count the characters, or other items, that the two start with alike."""
    unlike = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unlike, min(len(one), len(other)))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], limit: int = 8, separator: str = ", ") -> str:
    """Join the first few names, and count the others."""
    more = f"{separator.lstrip(',')}and {len(names) - limit:,} more" if len(names) > limit else ""
    return separator.join(names[:limit]) + more


def shown_choices(choices: Iterable[str], labels: Mapping[str, str] | None = None) -> str:
    """Show choices with their repeats folded. `labels` has those that are not shown as written."""
    parts, least_folded = [], 2 if labels else FOLDED_REPEATS
    for choice, repeats in groupby(choices):
        count, plain = sum(1 for _ in repeats), choice.isalnum() or choice.isidentifier()
        text = printable((labels or {}).get(choice) or (choice if plain else quoted(choice)))
        parts += [f"{text} {TIMES}{count:,}"] if count >= least_folded else [text] * count
    return (", " if labels else " ").join(parts)


def command_line(words: Iterable[str]) -> str:
    """Write a command to paste into a shell, which on Windows is PowerShell."""
    if sys.platform == "win32":
        return powershell_line(list(words))
    return " ".join(
        shlex.quote(word) if word.isprintable() else _dollar_quoted(word) for word in words
    )


def powershell_line(words: Sequence[str]) -> str:
    """Write a command for PowerShell, which before 7.3 spoils some words as it passes them on.

    A command with such words asks every version for the old way, and quotes them a second time.
    """
    # Versions disagree on where the quotes of such a word end, so it is left to 7.3 and later.
    hopeless = any('\\"' in word and re.search(r"\s", word) for word in words)
    passed = list(words) if hopeless else [_for_old_powershell(word) for word in words]
    line = " ".join(map(_powershell_quoted, passed))
    legacy = f"& {{ $PSNativeCommandArgumentPassing = 'Legacy'; {line} }}"
    return line if passed == list(words) else legacy


def _for_old_powershell(word: str) -> str:
    if not re.search(r'\A\Z|"|\s.*\\\Z|\A--%\Z', word, re.DOTALL):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def _powershell_quoted(word: str) -> str:
    if re.fullmatch(r"(--)?\w[\w./\\:=-]*", word, re.ASCII):
        return word
    # PowerShell also takes typographic quotes for plain ones.
    if word.isprintable():
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    escaped = re.sub('["`$\u201c-\u201e]', r"`\g<0>", word)
    spelled = (c if c.isprintable() else f"$([char]::ConvertFromUtf32({ord(c)}))" for c in escaped)
    return f'"{"".join(spelled)}"'


def _dollar_quoted(word: str) -> str:
    plain = set(range(0x20, 0x7F)) - set(b"'\\")
    data = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if b in plain else f"\\x{b:02x}" for b in data) + "'"
