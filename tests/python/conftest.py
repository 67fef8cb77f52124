import shutil
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which has the examples and the manual."""
    for name in ("examples", "docs"):
        shutil.copytree(TOP / name, tmp_path / name)
    shutil.copy(TOP / "README.md", tmp_path)
    monkeypatch.chdir(tmp_path)
