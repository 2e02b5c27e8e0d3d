import json
from types import SimpleNamespace

import pytest

from fewest.cli import main

BANK = """
start: out
exit: gone
variables: {b: int, w: int, d: int}
transitions:
  card: {from: out, to: menu, input: Card(b), output: Show('menu')}
  take: {from: menu, to: busy, input: Take(w), guard: w < b, action: b = b - w}
  put: {from: menu, to: busy, input: Put(d), action: b = b + d}
  next: {from: busy, to: menu, input: Next(), output: Print(b)}
  quit: {from: menu, to: gone, input: Quit(), output: Eject()}
"""


@pytest.fixture
def bank(tmp_path, monkeypatch):
    """Works in a folder with old.yaml. The function saves an edited copy as new.yaml."""
    monkeypatch.chdir(tmp_path)

    def edit(*edits):
        text = BANK
        for before, after in zip(edits[::2], edits[1::2], strict=True):
            assert before in text
            text = text.replace(before, after)
        (tmp_path / "new.yaml").write_text(text)

    (tmp_path / "old.yaml").write_text(BANK)
    edit()
    return edit


@pytest.fixture
def run(capsys):
    """Runs a command. `data` is its output, if that is JSON."""

    def run(*arguments):
        status = main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        data = json.loads(out) if out.startswith("{") else None
        return SimpleNamespace(status=status, out=out, err=err, data=data)

    return run
