"""Fewest turns a model of what to test into the fewest tests that cover it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewest.commands.commands import check, convert, diff, generate, load, reduce, save
    from fewest.core.errors import FewestError, LimitError, ModelError, SuiteError, UsageError
    from fewest.core.results import Result, Suite
    from fewest.formats.yaml_nodes import Leaf
    from fewest.pytest_plugin.decorators import parametrize, scenarios
    from fewest.pytest_plugin.running import Scenario

__all__ = [
    "FewestError",
    "Leaf",
    "LimitError",
    "ModelError",
    "Result",
    "Scenario",
    "Suite",
    "SuiteError",
    "UsageError",
    "check",
    "convert",
    "diff",
    "generate",
    "load",
    "parametrize",
    "reduce",
    "save",
    "scenarios",
]

# Every pytest run imports this package, so each name is imported only when it is first used.
_HOMES = {
    "commands.commands": ("check", "convert", "diff", "generate", "load", "reduce", "save"),
    "core.errors": ("FewestError", "LimitError", "ModelError", "SuiteError", "UsageError"),
    "formats.yaml_nodes": ("Leaf",),
    "pytest_plugin.decorators": ("parametrize", "scenarios"),
    "pytest_plugin.running": ("Scenario",),
    "core.results": ("Result", "Suite"),
}


def _public(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"fewest.{home}"), name)
    raise AttributeError(f"module 'fewest' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __getattr__ = _public
