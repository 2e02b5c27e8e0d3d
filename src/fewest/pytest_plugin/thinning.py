"""`@pytest.mark.fewest`: runs a covering few of the combinations of `parametrize` marks.

pytest applies each mark itself, so ids, marks, scopes and `indirect` are untouched. What is not
wanted is dropped after each mark, so the full product is never built. That needs `Metafunc._calls`,
and the keyword `_param_mark` to tell a mark from a fixture's `params`. pytest has no public name
for either, so pyproject.toml caps its version.
"""

import inspect
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

import pytest

from fewest.core.errors import UsageError
from fewest.core.options import Options, Strength
from fewest.formats.yaml_nodes import name_of
from fewest.pytest_plugin.cache import generated
from fewest.pytest_plugin.rows import Plan, row_marks
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node, NodeKind

_ParameterSet = type(pytest.param())


@dataclass(frozen=True)
class _Axis:
    """One `parametrize` mark, not yet applied."""

    argnames: str | Sequence[str]
    values: list[Any]
    arguments: Sequence[Any]
    keywords: dict[str, Any]

    @property
    def names(self) -> list[str]:
        names = self.argnames.split(",") if isinstance(self.argnames, str) else self.argnames
        return [name.strip() for name in names if name.strip()]

    @property
    def labels(self) -> list[str]:
        ids = self.keywords.get("ids")
        given = dict(enumerate(ids)) if isinstance(ids, list | tuple) else {}
        labels = [_label(value, given.get(index)) for index, value in enumerate(self.values)]
        uses = Counter(labels)
        return [f"{each}#{n}" if uses[each] > 1 else each for n, each in enumerate(labels, start=1)]

    def node(self, name: str) -> Node:
        masks = [_masks_others(value) for value in self.values]
        choices = [Node(str(n), invalid=mask and not all(masks)) for n, mask in enumerate(masks)]
        return Node(name, NodeKind.XOR, choices)


def _label(value: Any, given_id: object) -> str:
    if isinstance(value, _ParameterSet):
        given_id = value.id if isinstance(value.id, str) else given_id
        value = value.values[0] if len(value.values) == 1 else tuple(value.values)
    return given_id if isinstance(given_id, str) else name_of(value)


def _masks_others(value: Any) -> bool:
    """Whether a test with this value is skipped or expected to fail, and so covers no others."""
    for mark in value.marks if isinstance(value, _ParameterSet) else ():
        conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args
        if mark.name == "skip" or (mark.name in ("skipif", "xfail") and any(conditions or [True])):
            return True
    return False


@contextmanager
def thinning(metafunc: pytest.Metafunc, mark: pytest.Mark) -> Iterator[None]:
    """Holds back the marks that pytest applies inside this block, then applies them thinned."""
    try:
        options = inspect.signature(_options).bind(*mark.args, **mark.kwargs).arguments
    except TypeError:
        raise UsageError("@pytest.mark.fewest takes only strength, effort and seed.") from None
    axes: list[_Axis] = []
    parametrize = metafunc.parametrize

    def hold_back(argnames: Any, argvalues: Any, *arguments: Any, **keywords: Any) -> None:
        # Fixtures with `params`, and other plugins, still multiply the tests.
        if keywords.get("_param_mark") is None:
            parametrize(argnames, argvalues, *arguments, **keywords)
        else:
            axes.append(_Axis(argnames, list(argvalues), arguments, keywords))

    vars(metafunc)["parametrize"] = hold_back
    try:
        yield
    finally:
        del vars(metafunc)["parametrize"]
    if strength := metafunc.config.getoption("fewest_strength"):
        options["strength"] = strength
    _apply(metafunc, axes, _options(**options))


def _options(
    strength: Strength = 2, *, effort: float | None = None, seed: int | None = None
) -> Options:
    return Options(strength=strength, effort=effort, seed=seed)


def _apply(metafunc: pytest.Metafunc, axes: Sequence[_Axis], options: Options) -> None:
    if not axes:
        return
    rows = _rows(metafunc, axes, options)
    chosen: list[tuple[int, ...]] = [()] * max(len(metafunc._calls), 1)
    for depth, axis in enumerate(axes, start=1):
        metafunc.parametrize(axis.argnames, axis.values, *axis.arguments, **axis.keywords)
        wanted = {row[:depth] for row in rows}
        made = ((*row, index) for row in chosen for index in range(max(len(axis.values), 1)))
        kept = [pair for pair in zip(made, metafunc._calls, strict=True) if pair[0] in wanted]
        chosen, metafunc._calls = [row for row, _ in kept], [call for _, call in kept]

    # pytest applies the lowest mark first, and people read from the top.
    labels = [axis.labels or [""] for axis in axes]
    plan = Plan(
        [", ".join(axis.names) for axis in reversed(axes)],
        [[labels[depth][index] for depth, index in enumerate(row)][::-1] for row in rows],
        options.strength or 2,
    )
    arguments = [name for axis in axes for name in axis.names]
    marks = dict(zip(rows, row_marks(metafunc, plan, arguments), strict=True))
    for row, call in zip(chosen, metafunc._calls, strict=True):
        call.marks.append(marks[row].mark)


def _rows(
    metafunc: pytest.Metafunc, axes: Sequence[_Axis], options: Options
) -> list[tuple[int, ...]]:
    if not all(axis.values for axis in axes):
        return [(0,) * len(axes)]
    varying = sum(len(axis.values) > 1 for axis in axes)
    if not isinstance(options.strength, int) or options.strength >= varying:
        return list(product(*(range(len(axis.values)) for axis in axes)))
    root = Node("", NodeKind.AND, [axis.node(f"p{number}") for number, axis in enumerate(axes)])
    keywords = {"strength": options.strength, "effort": options.effort, "seed": options.seed}
    return [tuple(row) for row in generated(metafunc, TreeModel(root), keywords).tests]
