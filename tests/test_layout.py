"""Imports point one way, and those that the manual shows work."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src"
# Each may import only those before it.
LAYERS = [
    "errors",
    "verdict",
    "support",
    "data",
    "encoders",
    "methods",
    "reading",
    "decision",
    "training",
    "storage",
    "detector",
    "sklearn",
    "evaluation",
    "discovery",
    "review",
    "reports",
    "batch",
    "server",
    "cli",
]


def name_of(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in SOURCE.rglob("*.py")}


def imports_of(module):
    """The project's modules that it imports, inside functions and for types too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found.update(name if name in MODULES else node.module for name in names)
    return found & MODULES.keys()


def layer(module):
    return LAYERS.index(f"{module}.detector".split(".")[1])


def test_only_the_public_face_is_at_the_top():
    names = {path.stem for path in (SOURCE / "offscope").glob("*.py")}
    assert names == {"__init__", "detector", "verdict", "errors", "sklearn"}


def test_each_stage_imports_only_the_stages_before_it():
    backwards = [(m, other) for m in MODULES for other in imports_of(m) if layer(other) > layer(m)]
    assert backwards == []


def test_no_modules_import_each_other():
    TopologicalSorter({module: imports_of(module) for module in MODULES}).prepare()


@pytest.mark.parametrize(
    "stage", ["reading", "decision", "evaluation", "discovery", "review", "server"]
)
def test_only_training_and_storage_know_a_single_method(stage):
    used = {name for m in MODULES if m.startswith(f"offscope.{stage}") for name in imports_of(m)}
    general = {"offscope.methods", "offscope.methods.protocol", "offscope.methods.settings"}
    assert {name for name in used if name.startswith("offscope.methods")} <= general


def test_every_import_in_the_manual_works():
    pages = "\n".join(
        path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    lines = set(re.findall(r"^from offscope\S* import .+$", pages, re.MULTILINE))
    assert len(lines) >= 8
    for line in lines:
        exec(line, {})
