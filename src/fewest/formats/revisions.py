"""Files as they were in a git revision."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from fewest.core.errors import LimitError, Location, UsageError, did_you_mean
from fewest.formats.files import MAX_FILE_BYTES


@dataclass(frozen=True)
class Revision:
    """`name` is as the user typed it. Only `commit`, a hash, is ever joined to a path."""

    name: str
    commit: str
    root: Path

    def read(self, path: str) -> bytes | None:
        """What the file at `path` held then, or None if it did not exist."""
        inside = Path(os.path.relpath(os.path.realpath(path), self.root)).as_posix()
        size = _git(self.root, "cat-file", "-s", f"{self.commit}:{inside}")
        if size and int(size) > MAX_FILE_BYTES:
            cause = f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB."
            raise LimitError(cause, Location(f"{self.name}:{path}"))
        return size and _git(self.root, "cat-file", "blob", f"{self.commit}:{inside}")


def find_revision(name: str, file: str) -> Revision:
    """The revision `name` of the repository that holds `file`."""
    folder = Path(os.path.realpath(file)).parent
    root = _git(folder, "rev-parse", "--show-toplevel")
    if root is None:
        raise _unknown(name, f"'{file}' is in no git repository that can be read", [])
    commit = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if commit is None or not commit.strip().isalnum():
        branches = _git(folder, "for-each-ref", "--format=%(refname:short)") or b""
        raise _unknown(name, "git knows no such revision", os.fsdecode(branches).split())
    return Revision(name, commit.decode().strip(), Path(os.fsdecode(root.rstrip(b"\r\n"))))


def _unknown(name: str, why: str, branches: list[str]) -> UsageError:
    neighbours = [str(path) for path in Path(name).parent.glob("*")]
    hint = did_you_mean(name, [*branches, *neighbours])
    return UsageError(f"There is no file '{name}', and {why}.{hint}")


def _git(folder: Path, *arguments: str) -> bytes | None:
    """What git prints, or None if it fails or is not installed."""
    try:
        command = ["git", "-C", str(folder), *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except (OSError, ValueError):
        return None
    return None if done.returncode else done.stdout
