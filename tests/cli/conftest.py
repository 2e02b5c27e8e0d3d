from pathlib import Path
from typing import NamedTuple

import pytest

from fewest.cli import main

TREE = "tree:\n  OS: [linux, mac]\n  DB: [sqlite, postgres]\n  TLS: [on, off]\n"
MACHINE = """\
start: Off
transitions:
  t1: {from: Off, to: On, input: Press(n), guard: n > 0, output: Glow(n)}
  t2: {from: On, to: Off, input: Release(), output: Click()}
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in its own folder, which holds a tree and a machine."""
    monkeypatch.chdir(tmp_path)
    Path("tree.yaml").write_text(TREE)
    Path("machine.yaml").write_text(MACHINE)
    return tmp_path


@pytest.fixture
def fewest_command(capsys):
    return lambda line: Outcome(main(line.split()), *capsys.readouterr())
