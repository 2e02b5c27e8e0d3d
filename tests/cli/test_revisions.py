import json
import subprocess
from pathlib import Path

import pytest

import fewest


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


def commit(message="Next"):
    git("add", ".")
    git("commit", "-m", message)


def modifications(fewest_command, old, new="models/m.yaml"):
    return json.loads(fewest_command(f"diff {old} {new} -f json").out)["modifications"]


@pytest.fixture
def diverged():
    """On `topic`, t1 has changed. Since it branched off, t2 has changed on `trunk`."""
    git("switch", "-c", "topic")
    commit()
    git("switch", "trunk")
    model = Path("models/m.yaml")
    model.write_text(model.read_text().replace("Click", "Clack"))
    commit()
    git("switch", "topic")


def test_later_commits_on_a_branch_are_not_this_change(fewest_command, diverged):
    assert modifications(fewest_command, "trunk") == {"t1": "changed"}
    for itself in ("trunk:", "trunk:models/m.yaml"):
        assert modifications(fewest_command, itself) == {"t1": "changed", "t2": "changed"}


def test_a_branch_may_be_known_only_to_the_remote(fewest_command, diverged, folder):
    git("clone", folder.as_uri(), "ci")
    assert modifications(fewest_command, "trunk", "ci/models/m.yaml") == {"t1": "changed"}
    assert modifications(fewest_command, "trunk~1", "ci/models/m.yaml") == {"t1": "changed"}


@pytest.mark.parametrize(
    ("branches", "old", "advice"),
    [
        ("--no-single-branch", "trunk", "git fetch --unshallow"),
        ("--no-single-branch", "HEAD~1", "git fetch --unshallow"),
        ("--single-branch", "trunk", "git fetch origin trunk:trunk"),
    ],
)
def test_a_shallow_clone_is_told_what_to_fetch(
    fewest_command, diverged, folder, branches, old, advice
):
    git("clone", "--depth=1", branches, folder.as_uri(), "ci")
    status, _, err = fewest_command(f"generate ci/models/m.yaml --since {old}")
    assert (status, advice in err) == (2, True)
    git("-C", "ci", *advice.split()[1:])
    assert fewest_command(f"generate ci/models/m.yaml --since {old}").status == (
        2 if branches == "--single-branch" else 0
    )


def test_an_unrelated_revision_must_be_named_itself(fewest_command):
    git("checkout", "--orphan", "alone")
    commit()
    assert "say 'trunk:'" in fewest_command("diff trunk models/m.yaml").err
    assert modifications(fewest_command, "trunk:") == {"t1": "changed"}


def test_a_renaming_is_followed(fewest_command):
    git("switch", "-c", "topic")
    git("mv", "models/m.yaml", "a [1].yaml")
    assert fewest.diff("trunk", "a [1].yaml").modifications == {"t1": "changed"}
    commit()
    # So long an edit hides the renaming from a comparison of the two ends.
    with Path("a [1].yaml").open("a") as model:
        model.writelines(f"# Remark {number}\n" for number in range(100))
    commit()
    git("mv", "a [1].yaml", "b.yaml")
    assert modifications(fewest_command, "trunk", "b.yaml") == {"t1": "changed"}
    commit()
    assert modifications(fewest_command, "trunk", "b.yaml") == {"t1": "changed"}


def test_a_named_path_must_exist(fewest_command):
    Path("models/m.yaml").rename("new.yaml")
    assert modifications(fewest_command, "trunk:models/m.yaml", "new.yaml") == {"t1": "changed"}
    status, _, err = fewest_command("diff trunk:new.yaml new.yaml")
    assert (status, "does not exist in 'trunk'" in err) == (2, True)


@pytest.mark.parametrize("model", ["tree.yaml", "models/m.yaml"])
def test_a_new_model_has_all_its_goals(model):
    Path("new.yaml").write_text(Path(model).read_text())
    whole = fewest.generate("new.yaml")
    new = {"new_since": "trunk"}
    for command, *suite in [(fewest.generate,), (fewest.check, whole), (fewest.reduce, whole)]:
        result = command("new.yaml", *suite, since="trunk")
        assert result.to_json() == command("new.yaml", *suite).to_json() | new
        assert "new since 'trunk'" in result.summary()
    change = fewest.diff("trunk", "new.yaml")
    assert set(change.modifications.values()) == {"added"}
    for name in ("change.html", "change.tsv", "change.txt"):
        fewest.save(change, name)
        assert next(iter(change.modifications)) in Path(name).read_text()


@pytest.mark.parametrize("workers", [[], ["-n", "1"]])
def test_pytest_runs_a_new_model_and_says_so(folder, pytester, workers):
    for new, model in [("a.yaml", "tree.yaml"), ("b.yaml", "models/m.yaml")]:
        (folder / new).write_text((folder / model).read_text())
    (folder / "test_it.py").write_text(
        "import fewest\n"
        "@fewest.parametrize('a.yaml', since='trunk')\ndef test_a(case): pass\n"
        "@fewest.scenarios('b.yaml', since='trunk')\ndef test_b(scenario): pass\n"
    )
    result = pytester.runpytest_inprocess(folder / "test_it.py", "-q", *workers)
    result.assert_outcomes(passed=4 + len(fewest.generate(folder / "b.yaml")), warnings=0)
    result.stdout.fnmatch_lines([f"*test_{n}: The model is new since 'trunk'*" for n in "ab"])


def test_a_companion_comes_from_the_revision_too(fewest_command):
    Path("c.constraints").unlink()
    assert fewest_command("generate c.citmodel --since trunk").out == "p0\tp1\n0\t0\n"


@pytest.mark.parametrize("old", ["trunc", "--output=made", "-p", "--all", "^trunk", "a..b", ""])
def test_what_is_no_revision_is_never_an_option_to_git(fewest_command, old):
    status, _, err = fewest_command(f"generate models/m.yaml --since={old}")
    assert (status, "git knows no such revision" in err) == (2, True)
    assert not list(Path().rglob("made*"))
    assert ("Did you mean 'trunk'" in err) == ("trun" in old)
