"""What is asked of a tool, what came of it, and the file that keeps the results."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    path: Path
    strength: int = 2
    options: tuple[str, ...] = ()
    fastca_seconds: int = 3

    def __str__(self):
        return f"{self.path.stem}/{self.strength}"


@dataclass
class Run:
    wall: float
    cpu: float
    megabytes: int
    rows: int | None = None
    # Why there is no suite.
    failure: str = ""
    # Fewest's own claims.
    lower_bound: int | None = None
    claimed_tuples: int | None = None
    # In a race: the size to reach, and the seconds of search that it took.
    target: int | None = None
    reached_wall: float | None = None
    reached_cpu: float | None = None
    # None until the suite is checked.
    faults: list[str] | None = None

    @property
    def size(self):
        """A faulty suite has none."""
        return None if self.faults else self.rows


class Results:
    """Runs in a JSON file, which is written after each one, and their suites in a folder by it."""

    def __init__(self, path):
        self.path, self.folder = path, path.with_suffix(".suites")
        self.folder.mkdir(parents=True, exist_ok=True)
        saved = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        self.runs = {key: Run(**run) for key, run in saved.items()}

    def of(self, set_name, case):
        """The runs on this case, by tool."""
        prefix = f"{set_name}/{case}/"
        return {k.removeprefix(prefix): run for k, run in self.runs.items() if k.startswith(prefix)}

    def suite_file(self, set_name, case, tool):
        return self.folder / f"{set_name}_{case.path.stem}_{case.strength}_{tool}.tsv"

    def save(self, set_name, case, tool, run):
        self.runs[f"{set_name}/{case}/{tool}"] = run
        draft = self.folder / "results.json"
        runs = {key: asdict(each) for key, each in self.runs.items()}
        draft.write_text(json.dumps(runs, indent=1), encoding="utf-8")
        draft.replace(self.path)
