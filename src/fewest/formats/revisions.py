"""Files as they were in a git revision."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from fewest.core.errors import LimitError, Location, UsageError, did_you_mean
from fewest.formats.files import MAX_FILE_BYTES

_RENAMES = ("--find-renames", "--diff-filter=R", "--name-status", "-z")
_DEEPEN = "Run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."


@dataclass(frozen=True)
class Revision:
    """`name` is as the user typed it. Only `commit`, a hash, is ever joined to a path."""

    name: str
    commit: str
    root: Path

    def read(self, path: str) -> bytes | None:
        """What the file at `path` held then, or None if it did not exist."""
        blob = f"{self.commit}:{self._inside(path)}"
        size = _git(self.root, "cat-file", "-s", blob)
        if size and int(size) > MAX_FILE_BYTES:
            cause = f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB."
            raise LimitError(cause, Location(f"{self.name}:{path}"))
        return size and _git(self.root, "cat-file", "blob", blob)

    def earlier_path(self, path: str) -> str:
        """Where the file that is now at `path` was then, as far as git knows of a renaming."""
        inside = self._inside(path)
        if self._has(inside):
            return path
        # Commit by commit first, since a file that was edited after its move may be much changed.
        earlier = self._before(inside, "diff", *_RENAMES, "HEAD")
        log = ("log", "--follow", "--format=", *_RENAMES, f"{self.commit}..HEAD", "--", earlier)
        earlier = self._before(earlier, *log)
        if not self._has(earlier):
            earlier = self._before(inside, "diff", *_RENAMES, self.commit)
        if not self._has(earlier):
            return path
        found = self.root / earlier
        return str(found) if os.path.isabs(path) else os.path.relpath(found)

    def branch_point(self) -> "Revision":
        """The merge base with HEAD. Later commits of this revision are not HEAD's change."""
        if base := _words(self.root, "merge-base", self.commit, "HEAD"):
            return Revision(self.name, base[0], self.root)
        if _is_shallow(self.root):
            cause = f"This clone is too shallow to tell where HEAD branched from '{self.name}'."
            raise UsageError(f"{cause} {_DEEPEN}")
        cause = f"HEAD and '{self.name}' have no commit in common."
        raise UsageError(f"{cause} To compare with that revision itself, say '{self.name}:'.")

    def _inside(self, path: str) -> str:
        return Path(os.path.relpath(os.path.realpath(path), self.root)).as_posix()

    def _has(self, inside: str) -> bool:
        return _git(self.root, "cat-file", "-e", f"{self.commit}:{inside}") is not None

    def _before(self, inside: str, *listing: str) -> str:
        """The file's name before the renamings that this command lists, the latest first."""
        fields = os.fsdecode(_git(self.root, *listing) or b"").split("\0")
        for old, new in zip(fields[1::3], fields[2::3], strict=False):
            inside = old if new == inside else inside
        return inside


def find_revision(name: str, file: str) -> Revision:
    """The revision `name` of the repository that holds `file`."""
    top = _git(Path(os.path.realpath(file)).parent, "rev-parse", "--show-toplevel")
    if top is None:
        raise _unknown(name, f"'{file}' is in no git repository that can be read", [])
    root = Path(os.fsdecode(top.rstrip(b"\r\n")))
    if commit := _commit(root, name):
        return Revision(name, commit, root)
    # A checkout for CI has other branches only as those of its remote.
    remotes = sorted(_words(root, "remote"), key=lambda remote: remote != "origin")
    is_known = _commit(root, re.split(r"[~^]|@\{", name)[0])
    for remote in () if is_known else remotes:
        if commit := _commit(root, f"refs/remotes/{remote}/{name}"):
            return Revision(name, commit, root)
    names = _words(root, "for-each-ref", "--format=%(refname:short)")
    advice = ""
    if is_known and _is_shallow(root):
        advice = f" This clone is shallow. {_DEEPEN}"
    elif remotes and not is_known:
        advice = (
            f" If it is a branch that was not fetched, run `git fetch {remotes[0]} {name}:{name}`;"
            " in GitHub Actions, check out with `fetch-depth: 0`."
        )
    raise _unknown(name, "git knows no such revision", names, advice)


def _commit(root: Path, name: str) -> str | None:
    found = _words(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return found[0] if len(found) == 1 and found[0].isalnum() else None


def _is_shallow(root: Path) -> bool:
    return _words(root, "rev-parse", "--is-shallow-repository") == ["true"]


def _unknown(name: str, why: str, branches: list[str], advice: str = "") -> UsageError:
    neighbours = [str(path) for path in Path(name).parent.glob("*")]
    hint = did_you_mean(name, [*branches, *neighbours])
    return UsageError(f"There is no file '{name}', and {why}.{hint}{advice}")


def _words(folder: Path, *arguments: str) -> list[str]:
    return os.fsdecode(_git(folder, *arguments) or b"").split()


def _git(folder: Path, *arguments: str) -> bytes | None:
    """What git prints, or None if it fails or is not installed."""
    try:
        command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except (OSError, ValueError):
        return None
    return None if done.returncode else done.stdout
