"""What a job says of its self-checks. It claims only the conditions that were brought about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..model.conditions import (
    MACHINE_TRAITS,
    AfterRuns,
    Condition,
    FreshLoad,
    FreshProcess,
    Join,
    OtherMachine,
    OtherSettings,
    OtherVariables,
    Restore,
    Rollback,
    Unobserved,
)
from ..model.pass_evidence import PassNote
from ..text import counted
from .plans import Checked
from .support import variables_set_the_locale

INSTALL_LOCALES = "on Debian, install locales-all and tzdata"
TRAITS = {
    "cores": "the number of cores",
    "memory": "what fresh memory holds",
    "date": "the date",
    "listing": "the order in which a folder is listed",
}
LATER_CONDITIONS = (OtherSettings, Unobserved, Restore, Rollback, Join)


def full_notes(engine: str, checked: Checked, rollback: int) -> Iterator[str]:
    """List each condition, for a job that is about self-checks."""
    if checked.held:
        particular = {
            Rollback: f"{Rollback.occasion} of up to {rollback} steps",
            OtherMachine: f"with {', '.join(MACHINE_TRAITS[trait] for trait in checked.traits)}",
            OtherVariables: "; ".join(f"with {variable}" for variable in checked.variables),
        }
        lines = [particular.get(kind) or _occasion(kind) for kind in dict.fromkeys(checked.held)]
        yield PassNote("\n  ".join([f"{engine} plays the same:", *lines]))
    for kind, lack in checked.lacking.items():
        yield f"{engine} was not checked {kind.occasion}: {lack}"
    yield from _about_locales(engine, checked)
    if not checked.failures:
        yield PassNote(f"not varied for {engine}: {'; '.join(_not_varied(checked))}")
    done = {*checked.held, *checked.lacking, *(type(f[0].condition) for f in checked.failures)}
    if not rollback:
        done.add(Rollback)
        yield "no engine was rolled back, as --rollback is 0"
    if checked.failures and (waiting := [kind for kind in LATER_CONDITIONS if kind not in done]):
        yield f"once that is fixed, {engine} can also be checked {_occasions(waiting)}"


def _not_varied(checked: Checked) -> Iterator[str]:
    yield "the CPU, compiler and system libraries"
    if checked.fixes_hash_seed:
        yield "the hash seed, which its `environment` fixes"
    varied = checked.traits if OtherMachine in checked.held else ()
    yield from (words for trait, words in TRAITS.items() if trait not in varied)
    if not checked.variables:
        yield "what only you know, such as the local player's seat (give --vary NAME=VALUE)"


def brief_notes(engines: dict[str, Checked]) -> Iterator[str]:
    """Sum up the self-checks of a job that is about something else."""
    if not all(FreshLoad in checked.held for checked in engines.values()):
        return
    least = min(engines.values(), key=lambda checked: checked.steps)
    note = f"repeated {counted(least.runs, 'run')} in fresh loads"
    single = {n: c.lacking[FreshProcess] for n, c in engines.items() if FreshProcess in c.lacking}
    if not single:
        note += " and in fresh processes"
    if not single and AfterRuns in least.held:
        note += f", {least.first_runs:,} of them as a process's first"
    if savers := [name for name, checked in engines.items() if Restore not in checked.lacking]:
        note += f"; asked {', '.join(savers)} to save and restore at every step"
    yield PassNote(note)
    for name, lack in single.items():
        yield f"{name} was not checked {FreshProcess.occasion}: {lack}"
    if least.cut_short:
        yield (
            f"the self-checks' budget held {counted(least.steps, 'step')} in all, so runs were"
            " cut short or left out; --self-checks N plays N runs whole"
        )
    alike = defaultdict(list)
    for name, checked in engines.items():
        if more := [k for k in checked.held if k in LATER_CONDITIONS and k is not Restore]:
            alike[_occasions(more)].append(name)
    for when, names in alike.items():
        yield PassNote(f"{', '.join(names)} also played the same {when}")
    for name, checked in engines.items():
        yield from _about_locales(name, checked)


def _occasion(kind: type[Condition]) -> str:
    if kind is OtherSettings and not variables_set_the_locale():
        return "with other values in LANG, LANGUAGE, LC_ALL and TZ"
    return kind.occasion


def _occasions(kinds: Iterable[type[Condition]]) -> str:
    return "; ".join(map(_occasion, dict.fromkeys(kinds)))


def _about_locales(engine: str, checked: Checked) -> Iterator[str]:
    if OtherSettings in checked.held and not variables_set_the_locale():
        yield (
            f"{engine} was not checked under other locales: on Windows, no variable changes a"
            " program's locale. Run selfcheck on Linux or macOS too"
        )
    elif OtherSettings in checked.held and checked.not_installed:
        yield PassNote(
            f"not installed here: {', '.join(checked.not_installed)}. They were set all the same,"
            " which tests code that reads the variables or has data of its own, but not the C"
            f" library; {INSTALL_LOCALES}"
        )
    if locales := ", ".join(checked.not_starting):
        yield f"{engine} does not start under {locales}, which is not installed; {INSTALL_LOCALES}"
