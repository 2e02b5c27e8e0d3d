"""Gives Fewest its input, and reads its results, as a user does."""

from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from hypothesis import settings

import fewest

PUBLISHED = Path(__file__).parent / "published"

# Not `tmp_path`, which Hypothesis's examples would have to share.
_FILES = TemporaryDirectory()


def examples(count):
    """Runs a property on `count` examples, or on as many times more as the profile asks for."""
    usual = settings.get_profile("seeded").max_examples
    return settings(max_examples=count * settings().max_examples // usual)


def saved(text, name):
    """The path of a new file that holds `text`."""
    path = Path(mkdtemp(dir=_FILES.name), name)
    path.write_bytes(text.encode())
    return path


def loaded(text, name="model.yaml"):
    return fewest.load(saved(text, name))


def statuses(result):
    """What became of each goal of a machine, by names such as `transition t1`."""
    return {_name_of(goal): goal["status"] for goal in result.to_json()["goals"]}


def _name_of(goal):
    if "from" in goal:
        words = [f"{goal['from']}->{goal['to']}", goal["variable"] and f"on {goal['variable']}"]
    else:
        subject = goal.get("transition") or goal.get("state") or goal.get("modification")
        words = [subject, goal.get("detail")]
    return " ".join(filter(None, [goal["kind"], *words]))
