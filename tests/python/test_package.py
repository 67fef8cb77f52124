"""What an installed wheel must hold, and that what its manual shows runs."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import ipykernel.kernelspec
import nbclient
import nbformat

import astra
from astra._commands import COMMANDS

PACKAGE = Path(astra.__file__).parent


def test_the_stubs_declare_every_keyword():
    tree = ast.parse((PACKAGE / "__init__.pyi").read_text())
    declared = {node.name: node.args for node in tree.body if isinstance(node, ast.FunctionDef)}
    for name in COMMANDS:
        listed = {node.arg for node in ast.walk(declared[name]) if isinstance(node, ast.arg)}
        assert listed == set(inspect.signature(getattr(astra, name)).parameters)
    assert (PACKAGE / "py.typed").exists()


def test_the_libraries_are_the_wheels_own():
    program = """
import astra
astra.optimize_bandwidth(workload="examples/mlp.txt", cluster="examples/cluster.yml", effort="fast")
print(open("/proc/self/maps").read())
"""
    maps = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    names = ("protobuf", "yaml", "fmt", "boost", "ipopt", "dmumps", "Clp", "CoinUtils")
    loaded = set(re.findall(rf"/\S*/lib(?:{'|'.join(names)})\S*", maps.decode()))
    assert [name for name in names if not any(f"/lib{name}" in path for path in loaded)] == []
    assert {Path(path).parent for path in loaded} == {(PACKAGE / "lib").resolve()}


def test_no_symbol_can_clash_with_another_packages_protobuf():
    command = ["nm", "--dynamic", "--defined-only", "--demangle", astra._core.__file__]
    exported = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "PyInit__core" in exported and "protobuf" not in exported


def test_the_command_is_installed():
    run = subprocess.run([Path(sys.executable).parent / "astra", "simulat"], capture_output=True)
    assert run.returncode == 2 and b'did you mean "astra simulate"' in run.stderr


def test_the_notebook_draws_its_plot(tmp_path, monkeypatch):
    # The system's own kernel would be another Python, which has no astra.
    ipykernel.kernelspec.write_kernel_spec(tmp_path / "kernels/python3")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    notebook = nbformat.read("examples/two_fabrics.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {"image/png", "text/html"} <= {kind for one in outputs for kind in one.get("data", {})}


def test_the_manuals_examples_run():
    pages = [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]
    count = 0
    for page in pages:
        blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
        # A block that uses PyTorch is a piece of the reader's own training program.
        blocks = [block for block in blocks if not re.search(r"\btorch\b", block)]
        exec(compile("\n".join(blocks), page, "exec"), {})
        count += len(blocks)
    assert count >= 8
