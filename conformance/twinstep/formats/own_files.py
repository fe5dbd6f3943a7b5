"""Telling the reports that twinstep wrote, in any release, from other people's files."""

import re
from pathlib import Path

from ..errors import JobError
from ..files import leading_bytes

UNFINISHED = "the job did not finish: it is still running, or it was killed"
"""The error in the report that takes an earlier one's place while a job runs."""
REPORT_START = re.compile(
    rb'\{\s*"twinstep_report"\s*:'
    rb'|<\?xml [^>]*>\s*<testsuites>\s*<testsuite name="twinstep '
    rb'|<!doctype html>\s*<html lang="en">\s*<head>\s*(<(meta|link) [^>]*>\s*)*'
    rb"<title>(PASS|FAIL|NOT DONE): twinstep "
)


def is_own(path: Path, start: re.Pattern[bytes] = REPORT_START) -> bool:
    try:
        return path.is_file() and bool(start.match(leading_bytes(path)))
    except (JobError, OSError):
        return False


def holds_other_work(path: Path, start: re.Pattern[bytes] = REPORT_START) -> bool:
    """Whether writing here would cost anything but an earlier report."""
    try:
        return path.is_file() and path.stat().st_size > 0 and not is_own(path, start)
    except OSError:
        return False  # Writing it will say what is wrong.
