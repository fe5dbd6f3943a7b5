"""The cases that need a locale, on machines with it and without."""

import shutil
import subprocess
import sys

import pytest

from fakes import fake_engine
from support import python_engine
from twinstep import check
from twinstep.families.story.suite import repeatability
from twinstep.self_checks.support import has_locale


def test_a_locale_that_does_not_exist():
    assert not has_locale("xx_XX.UTF-8")


def test_windows_takes_no_locale_from_the_environment(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert not has_locale("C")


@pytest.mark.parametrize("case", ["turkish-locale", "code-page"])
def test_agreement_without_the_locale_is_not_a_pass(monkeypatch, case):
    monkeypatch.setattr(repeatability, "has_locale", lambda *_: False)
    report = check(engines=[fake_engine("port")], only=f"repeatability/{case}")
    assert ([each.outcome for each in report.cases], report.status) == (["unsupported"], 2)


@pytest.mark.processes
def test_a_real_code_page(tmp_path, monkeypatch):
    name = "en_US.ISO-8859-1"
    command = ["localedef", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / name]
    if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("localedef cannot build a locale here")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    assert has_locale(name)
    source = """
import locale
from twinstep_story import adapter
read = adapter.load_story
adapter.load_story = lambda text: read(text.encode().decode(locale.getencoding()))
adapter.main()
"""
    port = python_engine(tmp_path, "port", source)
    report = check(engines=["python", port], only="repeatability/code-page", timeout=60)
    outcomes = {each.engine: each.outcome for each in report.cases}
    assert outcomes == {"python": "passed", "port": "failed"}
