"""The hash by which `merge` tells rules apart covers what a rules file imports."""

import sys

import pytest

from twinstep.job_support.rule_hashes import rules_hash
from twinstep.model import sha256

FILES = {
    "rules.py": "import json, twinstep\nfrom limits_of_hp import LEAST\n"
    "def rule():\n    import tables_of_hp.armour\n",
    "limits_of_hp.py": "LEAST = 1\n",
    "tables_of_hp/__init__.py": "",
    "tables_of_hp/armour.py": "from . import shields\n",
    "tables_of_hp/shields.py": "from .armour import *\n",
    "tables_of_hp/unused.py": "",
}


@pytest.fixture
def rules(tmp_path, monkeypatch):
    (tmp_path / "tables_of_hp").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "rules.py"
    for name in [name for name in sys.modules if "_of_hp" in name]:
        del sys.modules[name]


@pytest.mark.parametrize("name", FILES)
def test_every_imported_file_counts_but_not_its_line_endings(rules, name):
    before, file = rules_hash(rules), rules.parent / name
    file.write_bytes(FILES[name].replace("\n", "\r\n").encode())
    assert rules_hash(rules) == before
    file.write_text(FILES[name] + "MOST = 2\n")
    assert (rules_hash(rules) == before) == name.endswith("unused.py")


def test_a_file_that_imports_no_code_of_its_own_has_the_hash_of_its_text(rules):
    rules.write_bytes(b"import json\nfrom twinstep import safety\n")
    assert rules_hash(rules) == sha256(rules.read_bytes())


def test_an_installed_package_counts_by_its_version(rules, monkeypatch):
    rules.write_text("import click\n")
    monkeypatch.setattr("importlib.metadata.packages_distributions", lambda: {"click": ["click"]})
    before = rules_hash(rules)
    monkeypatch.setattr("importlib.metadata.version", lambda name: "0.1")
    assert rules_hash(rules) != before
