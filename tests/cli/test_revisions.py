import json
import subprocess
from pathlib import Path

import pytest


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(autouse=True)
def repository(folder):
    """`models/m.yaml` has changed since the commit on `trunk`."""
    Path("models").mkdir()
    model = Path("machine.yaml").rename("models/m.yaml")
    Path("c.citmodel").write_text("2\n2\n2 2\n")
    Path("c.constraints").write_text("1\n2\n- 0 - 2\n")
    git("init", "-b", "trunk")
    git("add", ".")
    git("commit", "-m", "First")
    model.write_text(model.read_text().replace("n > 0", "n >= 0"))


@pytest.mark.parametrize("old", ["trunk", "HEAD", "HEAD~0", "trunk:models/m.yaml"])
def test_old_may_be_a_revision(fewest_command, old):
    Path("trunk").mkdir()
    out = fewest_command(f"diff {old} models/m.yaml -f json").out
    assert json.loads(out)["modifications"] == {"t1": "changed"}


def test_the_repository_is_that_of_the_model(fewest_command, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert fewest_command(f"diff trunk {folder.name}/models/m.yaml").status == 0


def test_a_renamed_model_is_told_how_to_name_its_past(fewest_command):
    Path("models/m.yaml").rename("new.yaml")
    assert "say trunk:OLD_PATH" in fewest_command("diff trunk new.yaml").err
    assert fewest_command("diff trunk:models/m.yaml new.yaml").status == 0


def test_a_companion_comes_from_the_revision_too(fewest_command):
    Path("c.constraints").unlink()
    assert fewest_command("generate c.citmodel --since trunk").out == "p0\tp1\n0\t0\n"


@pytest.mark.parametrize("old", ["trunc", "--output=made", "-p", "--all", "^trunk", "a..b", ""])
def test_what_is_no_revision_is_never_an_option_to_git(fewest_command, old):
    status, _, err = fewest_command(f"generate models/m.yaml --since={old}")
    assert (status, "git knows no such revision" in err) == (2, True)
    assert not list(Path().rglob("made*"))
    assert ("Did you mean 'trunk'" in err) == ("trun" in old)
