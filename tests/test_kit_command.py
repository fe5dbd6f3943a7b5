"""`twinstep kit --language`."""

import subprocess
import sys

import pytest

from twinstep.cli.starters import KIT_LANGUAGES, KITS, copy_kit
from twinstep.errors import JobError


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("language", sorted(set(KIT_LANGUAGES) - {"python", "javascript"}))
def test_a_kit_is_copied_whole_and_without_its_adapters(language, tmp_path):
    copy_kit(tmp_path, language)
    assert files_in(tmp_path) == files_in(KITS / language / "kit") != {}


def test_a_copy_of_the_python_kit_works_under_any_name(tmp_path):
    copy_kit(tmp_path / "my_kit", "python")
    assert not (tmp_path / "my_kit/__pycache__").exists()
    adapter = "import my_kit; my_kit.serve_functions({'abs': abs}, name='copy')"
    done = subprocess.run(
        [sys.executable, "-c", adapter],
        input=b'{"id":1,"op":"hello"}\n',
        cwd=tmp_path,
        capture_output=True,
    )
    assert b'"functions":["abs"]' in done.stdout


def test_an_unknown_language_is_refused(tmp_path):
    with pytest.raises(JobError, match=r"no kit for '\.\.'; use one of .*javascript"):
        copy_kit(tmp_path, "..")
    assert not files_in(tmp_path)
