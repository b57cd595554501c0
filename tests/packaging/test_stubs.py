import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bwca import _core

STUBS = Path(_core.__file__).resolve().parent / "_core"

# True of any pybind11 class: it has pybind11's metaclass, and a catch-all default constructor.
# Its enums also carry a private marker.
ALWAYS_REPORTED = re.compile(
    r"metaclass differs|__init__ is inconsistent, stub does not have \*|__pybind11_native_enum__"
)


def test_stubs_name_what_the_extension_has(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(STUBS.parents[1]))
    settings = f"--mypy-config-file={pytestconfig.inipath}"
    result = subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "bwca._core", "--concise", settings],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    findings = (result.stdout + result.stderr).splitlines()
    assert [line for line in findings if not ALWAYS_REPORTED.search(line)] == []


@pytest.mark.parametrize("stub", sorted(STUBS.glob("*.pyi")), ids=lambda stub: stub.stem)
def test_stubs_have_the_parameters_of_the_extension(stub):
    """stubtest cannot see these: pybind11 gives a signature only in the docstring."""
    module = _core if stub.stem == "__init__" else getattr(_core, stub.stem)
    for definition, function in functions(ast.parse(stub.read_text()), module):
        declared = [node.arg for node in ast.walk(definition.args) if isinstance(node, ast.arg)]
        overloads = [
            re.findall(r"[( ](\w+): ", signature)
            for signature in re.findall(rf"{definition.name}(\(.*\)) -> ", function.__doc__)
        ]
        assert any(same_parameters(declared, bound) for bound in overloads), function.__doc__


def functions(scope, owner):
    """Each function and method of a stub, with its counterpart in the extension."""
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from functions(node, getattr(owner, node.name))
        elif isinstance(node, ast.FunctionDef) and callable(getattr(owner, node.name)):
            yield node, getattr(owner, node.name)


def same_parameters(declared, bound):
    # pybind11 calls a parameter without a name arg0, arg1, ...
    return len(declared) == len(bound) and all(
        name == other or re.fullmatch(r"arg\d+", other)
        for name, other in zip(declared, bound, strict=True)
    )
