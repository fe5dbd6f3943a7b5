"""Turning a piece of work into a job, which gives a report whatever goes wrong."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..errors import JobError
from ..model.findings import Aborted
from ..model.report import WHOLE, Interrupted, Report
from .settings import Settings

P = ParamSpec("P")
S = TypeVar("S", bound=Settings)

SETTINGS: dict[str, Any] = {}
"""The class of each job's settings, by the job's name."""


def job(
    name: str, settings_class: Callable[P, S]
) -> Callable[[Callable[[S, Report], None]], Callable[P, Report]]:
    """Decorate `work(settings, report)`. The job takes the arguments of the settings' class."""

    def decorate(work: Callable[[S, Report], None]) -> Callable[P, Report]:
        @wraps(work)
        def run(*arguments: P.args, **keywords: P.kwargs) -> Report:
            settings = settings_class(*arguments, **keywords)
            report = Report(job=name, shard=getattr(settings, "shard", WHOLE))
            with reporting(report):
                settings.validate()
                work(settings, report)
            return report

        signature = inspect.signature(settings_class).replace(return_annotation=Report)
        vars(run)["__signature__"] = signature
        SETTINGS[name] = settings_class
        return run

    return decorate


@contextmanager
def reporting(report: Report) -> Iterator[None]:
    """Put whatever cuts the block short into the report."""
    try:
        yield
    except Aborted as aborted:
        report.findings += aborted.findings
        report.counts.failed += len(aborted.findings)
    except JobError as error:
        report.errors.append(str(error))
    except OSError as error:
        report.errors.append(f"{error.filename or 'system error'}: {error.strerror or error}")
    except Interrupted as interrupted:
        if interrupted.report is not report:
            report.absorb(interrupted.report)
        raise Interrupted(report) from None
    except KeyboardInterrupt:
        raise Interrupted(report) from None
