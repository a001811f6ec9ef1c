"""The names that `from vtgraph import ...` offers."""

import ast
import builtins
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import vtgraph
from vtgraph import Library, Tools, errors

ROOT = Path(__file__).parents[1]
SOURCE = "".join(path.read_text("utf-8") for path in (ROOT / "vtgraph").rglob("*.py"))
CLASSES = set(re.findall(r"(?m)^class (\w+)", SOURCE)) - set(dir(builtins))


def loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_every_type_that_the_docs_name_is_exported():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    for_users = [page for page in pages if page.stem not in ("architecture", "development")]
    text = "".join(page.read_text("utf-8") for page in for_users)
    named = set(re.findall(r"`([A-Z]\w+)[`.(]", text)) & CLASSES
    assert {"WouldLoseError", "DamageWarning", "ChatReply"} <= named <= set(vtgraph.__all__)


def test_every_type_that_public_methods_return_or_raise_is_exported():
    returned = {
        name
        for method_name, method in [*vars(Library).items(), *vars(Tools).items()]
        if not method_name.startswith("_") and inspect.isfunction(method)
        for name in re.findall(r"\w+", ast.unparse(_definition(method).returns))
    }
    raised = {name for name, value in vars(errors).items() if isinstance(value, type)}
    assert "Forecast" in returned
    assert (returned | raised) & CLASSES <= set(vtgraph.__all__)


def _definition(method):
    return ast.parse("if True:\n" + inspect.getsource(method)).body[0].body[0]


def test_each_name_imports_from_where_type_checkers_look():
    imports = re.findall(r"from (\S+) import (\w+) as", (ROOT / "vtgraph/__init__.pyi").read_text())
    assert sorted(name for _, name in imports) == vtgraph.__all__
    for module, name in imports:
        assert getattr(vtgraph, name) is getattr(sys.modules[f"vtgraph{module}"], name)
    with pytest.raises(AttributeError, match="Nothing"):
        vtgraph.Nothing  # noqa: B018


def test_a_name_loads_only_its_own_module():
    ours = {name for name in loaded_by("import vtgraph") if name.startswith("vtgraph")}
    assert ours == {"vtgraph"}
    assert loaded_by("from vtgraph import Library") == loaded_by("import vtgraph.library")
