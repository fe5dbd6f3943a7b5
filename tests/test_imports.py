"""No package's modules import one another in a circle, even for types or inside a function."""

import grimp
import pytest

PACKAGES = ["twinstep", "twinstep_pytest", "twinstep_story", "twinstep_kit", "twinstep_ink"]


def circles_in(package):
    """For each import that is part of a circle, the shortest circle that it starts."""
    graph = grimp.build_graph(package, exclude_type_checking_imports=False, cache_dir=None)
    assert graph.count_imports() > 0
    return [
        " -> ".join([module, *way_back])
        for module in sorted(graph.modules)
        for imported in sorted(graph.find_modules_directly_imported_by(module) - {module})
        if (way_back := graph.find_shortest_chain(importer=imported, imported=module))
    ]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_has_no_import_circle(package):
    assert circles_in(package) == []


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from .a import A", "ring.a"),
        ("def later():\n    from . import a", "ring.a"),
        ("from . import NAME", "ring -> ring.a"),
    ],
    ids=["for-types", "in-a-function", "through-the-package"],
)
def test_a_hidden_circle_is_found(tmp_path, monkeypatch, source, target):
    (tmp_path / "ring").mkdir()
    modules = {"__init__": "from . import a", "a": "from . import b", "b": source}
    for name, text in modules.items():
        (tmp_path / f"ring/{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert f"ring.a -> ring.b -> {target}" in circles_in("ring")
