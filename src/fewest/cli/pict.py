"""`fewest pict`: PICT's options, output and exit statuses."""

import secrets
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from enum import IntEnum
from typing import Any

from fewest.cli.console import emit, say
from fewest.commands.pict import PictOptions, load_pict, run_pict
from fewest.core.budget import Budget
from fewest.core.errors import FewestError, SuiteError, UsageError
from fewest.formats.flat.pict_constraints import ConstraintError
from fewest.formats.flat.pict_parameters import PictDialect, whole_part
from fewest.trees.sat_queries import ContradictionError

USAGE = """\
Usage: fewest pict MODEL [OPTIONS]

  Stand in for PICT. An option begins with / or -.

Options:
  /o:N, /o:max   The strength. Default: 2.
  /d:C           What separates values: a character, `space` or `tab`. Default: ,
  /a:C           What separates the names of one value. Default: |
  /n:C           What marks a negative value. Default: ~
  /e:FILE        Begin with the rows in this tab-separated file.
  /r, /r:N       Vary the suite, at random or by the seed N.
  /f:text|json   The output's format. Default: text.
  /c             Respect letter case in the model.
  /s             Print statistics in place of the rows.
"""

# PICT holds its random seed in 16 bits.
_SEEDS = 2**16


class Status(IntEnum):
    DONE = 0
    OUT_OF_MEMORY = 1
    GENERATION_FAILED = 2
    BAD_OPTION = 3
    BAD_MODEL = 4
    BAD_CONSTRAINTS = 5
    BAD_SEED_FILE = 6


def _order(text: str) -> int | str | None:
    return text if text == "max" else max(whole_part(text) or 0, 0) or None


def _character(text: str) -> str | None:
    return text if len(text) == 1 else None


def _separator(text: str) -> str | None:
    return {"space": " ", "tab": "\t"}.get(text) or _character(text)


def _seed(text: str) -> int:
    return max(whole_part(text) or 0, 0) % _SEEDS


# What each letter makes of the text after its colon; None refuses it.
_READERS: dict[str, Callable[[str], Any]] = {
    "o": _order,
    "d": _separator,
    "a": _separator,
    "n": _character,
    "e": str,
    "r": _seed,
    "f": lambda text: text if text in ("text", "json") else None,
    "x": str,
}
# These may stand alone. /p and /x trade coverage for time in PICT, and change nothing here.
_SWITCHES = "rcspxv"


def _settings(arguments: Sequence[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for argument in arguments:
        letter, colon, text = argument[1:2].lower(), argument[2:3], argument[3:]
        value = None
        if len(argument) == 2 and letter in _SWITCHES:
            value = secrets.randbelow(_SEEDS) if letter == "r" else True
        elif colon == ":" and text and letter in _READERS:
            value = _READERS[letter](text)
        if value is None or argument[0] not in "/-":
            raise UsageError(f"'{argument}' is not a valid option. See `fewest pict /?`.")
        if letter in settings:
            raise UsageError(f"The option /{letter} is given twice.")
        settings[letter] = value
    return settings


def _options(settings: dict[str, Any]) -> PictOptions:
    names = {
        "d": "separator",
        "a": "alias_separator",
        "n": "negative_marker",
        "c": "case_sensitive",
    }
    dialect = PictDialect(**{name: settings[key] for key, name in names.items() if key in settings})
    return PictOptions(settings.get("o"), dialect, settings.get("e"))


def _status_of(error: FewestError, *, generating: bool) -> Status:
    if isinstance(error, ConstraintError | ContradictionError):
        return Status.BAD_CONSTRAINTS
    if isinstance(error, UsageError):
        return Status.BAD_OPTION
    if isinstance(error, SuiteError):
        return Status.BAD_SEED_FILE
    return Status.GENERATION_FAILED if generating else Status.BAD_MODEL


def main(arguments: Sequence[str], budget: Budget | None = None) -> int:
    if not arguments or arguments[0] in ("/?", "-?", "-h", "--help"):
        emit(USAGE)
        return Status.DONE if {"-h", "--help"} & set(arguments[:1]) else Status.BAD_OPTION
    started = time.monotonic()
    model = None
    try:
        settings = _settings(arguments[1:])
        if "r" in settings:
            say(f"Used seed: {settings['r']}")
        model = load_pict(arguments[0], _options(settings))
        _warn(model.warnings)
        suite = run_pict(model, budget or Budget(), settings.get("r", 0))
        _warn(suite.warnings)
        if "s" in settings:
            emit(
                f"Combinations:   {suite.combinations}\n"
                f"Generated tests:{len(suite.rows)}\n"
                f"Generation time:{timedelta(seconds=int(time.monotonic() - started))}\n"
            )
        else:
            emit(suite.json() if settings.get("f") == "json" else suite.text())
    except FewestError as error:
        say(f"Error: {error}")
        return _status_of(error, generating=model is not None)
    except MemoryError:
        say("Error: There is not enough memory.")
        return Status.OUT_OF_MEMORY
    return Status.DONE if suite.complete else Status.GENERATION_FAILED


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")
