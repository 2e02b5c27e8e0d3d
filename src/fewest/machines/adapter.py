"""Runs a machine's scenario against an adapter, and says where the two part ways."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import chain, pairwise
from numbers import Real
from typing import Any, NoReturn

from fewest.core.names import without_punctuation
from fewest.core.python_names import CURRENT_STATE, method_name, python_name
from fewest.core.tests import Test
from fewest.machines.language.values import to_plain
from fewest.machines.model import is_in_state
from fewest.machines.steps import Step, are_close, show_call, show_inputs

Outputs = list[tuple[Any, ...]]

# Steps before the failing one that a message shows, and goals that it names.
_STEPS_SHOWN = 30
_GOALS_SHOWN = 10
_REFUSED = ", as the model refuses this input here"


@dataclass(frozen=True)
class Runner:
    test: Test
    steps: Sequence[Step]

    def run(self, adapter: object) -> None:
        __tracebackhide__ = True
        for first, last in self._calls(adapter):
            called = (n for n in range(first, last + 1) if _is_called(adapter, self.steps[n]))
            sent = next(called, first)
            step = self.steps[sent]
            expected = [out for each in self.steps[first : last + 1] for out in each.outputs]
            method = _method(adapter, step.event)
            if method is None:
                self._fail(sent, _missing_method(adapter, step))
            try:
                actual = _as_outputs(_call(method, step))
            except Exception as error:
                error.add_note(self._report(sent, [f"raised:   {error!r}"]))
                raise
            if not _same(expected, actual):
                wanted = _shown(expected) + ("" if expected or step.taken else _REFUSED)
                self._fail(sent, [f"expected: {wanted}", f"actual:   {_shown(actual)}"])
            self._compare_state(adapter, sent, self.steps[last].state)
        if CURRENT_STATE not in dir(adapter) and not any(step.outputs for step in self.steps):
            warnings.warn(
                f"{self.test.id} compares nothing with the system: it expects no output, and "
                f"{type(adapter).__name__} has no {CURRENT_STATE}. Add that, or give the model's "
                "transitions outputs.",
                stacklevel=3,
            )

    def _calls(self, adapter: object) -> list[tuple[int, int]]:
        """The first and last step of each call.

        Without a method for them, steps that need no input happen within the call next to them.
        """
        called = [index for index, step in enumerate(self.steps) if _is_called(adapter, step)]
        starts = [0, *called[1:]] if self.steps else []
        return [(start, end - 1) for start, end in pairwise([*starts, len(self.steps)])]

    def _compare_state(self, adapter: object, index: int, expected: str) -> None:
        __tracebackhide__ = True
        if CURRENT_STATE in dir(adapter):
            state = getattr(adapter, CURRENT_STATE)
            state = state() if callable(state) else state
            shown = state.name if isinstance(state, Enum) else str(state)
            if not (_same(expected, state) or is_in_state(shown, expected)):
                self._fail(index, [f"expected state: {expected}", f"actual state:   {state}"])

    def _fail(self, index: int, lines: Sequence[str]) -> NoReturn:
        __tracebackhide__ = True
        raise AssertionError(self._report(index, lines))

    def _report(self, index: int, findings: Sequence[str]) -> str:
        step, first = self.steps[index], max(index - _STEPS_SHOWN, 0)
        call = show_call(method_name(step.event), step.inputs)
        lines = [f"{self.test.id} fails at step {index + 1} of {len(self.steps)}, {call}."]
        lines += [f"  {line}" for line in findings]
        lines += ["Steps so far:", *(["  ..."] if first else [])]
        for number, earlier in enumerate(self.steps[first:index], start=first + 1):
            lines.append(f"  {_step_line(number, earlier)} -> {_shown(earlier.outputs)}")
        lines.append(f"> {_step_line(index + 1, step)}")
        if self.test.configuration:
            lines.append(f"Configuration: {show_inputs(self.test.configuration)}")
        if self.test.covers:
            lines += ["This test is for:", *(f"  {goal}" for goal in self._purposes(step))]
        if self.test.requirements:
            lines.append(f"Requirements: {', '.join(self.test.requirements)}")
        return "\n".join(lines)

    def _purposes(self, step: Step) -> list[str]:
        """Its goals, led by those that name the failing transition."""
        goals = sorted(
            self.test.covers, key=lambda goal: step.transition not in re.split(r"[\s,:()]+", goal)
        )
        hidden = len(goals) - _GOALS_SHOWN
        return goals[:_GOALS_SHOWN] + ([f"and {hidden:,} more"] if hidden > 0 else [])


def _step_line(number: int, step: Step) -> str:
    name = f"{step.transition} (deleted)" if step.deleted else step.transition or "(refused)"
    return f"{number}. {name} {show_call(step.event, step.inputs) if step.event else ''}".rstrip()


def _method(adapter: object, event: str) -> Callable[..., Any] | None:
    name = method_name(event)
    similar = (
        each
        for each in dir(adapter)
        if without_punctuation(each) == without_punctuation(name) and each[0] != "_"
    )
    for spelling in chain([event or name, name], similar):
        method: Callable[..., Any] | None = getattr(adapter, spelling, None)
        if callable(method):
            return method
    return None


def _is_called(adapter: object, step: Step) -> bool:
    """A diagram's arrow without a label needs no method, if the state shows that it fired."""
    is_unlabelled = step.event == f"to_{step.state.strip('[]')}" and CURRENT_STATE in dir(adapter)
    return (bool(step.event) and not is_unlabelled) or _method(adapter, step.event) is not None


def _missing_method(adapter: object, step: Step) -> list[str]:
    signature = f"{method_name(step.event)}({', '.join(['self', *map(python_name, step.inputs)])})"
    lines = [f"{type(adapter).__name__} needs a method {signature}."]
    if step.deleted:
        lines.append("It sends the input of a deleted transition, to show that it is gone.")
    return lines


def _call(method: Callable[..., Any], step: Step) -> Any:
    """By name where the method has the model's parameter names, and else in their order."""
    __tracebackhide__ = True
    inputs = {python_name(name): to_plain(value) for name, value in step.inputs.items()}
    try:
        inspect.signature(method).bind(**inputs)
    except (TypeError, ValueError):
        by_name = False
    else:
        by_name = True
    returned = method(**inputs) if by_name else method(*inputs.values())
    if inspect.iscoroutine(returned):
        returned.close()
        raise TypeError("An adapter's methods must not be async. Run the coroutine inside each.")
    return returned


def _as_outputs(returned: Any) -> Outputs:
    if returned is None:
        return []
    if isinstance(returned, str | bytes | Mapping) or not isinstance(returned, Iterable):
        return [(returned,)]
    items = list(returned)
    is_flat = not any(isinstance(item, list | tuple) for item in items)
    is_names = all(isinstance(item, str | Enum) for item in items)
    if items and is_flat and (isinstance(returned, tuple) or not is_names):
        return [tuple(items)]
    return [tuple(item) if isinstance(item, list | tuple) else (item,) for item in items]


def _same(expected: Any, actual: Any) -> bool:
    if isinstance(expected, list | tuple):
        return len(expected) == len(actual) and all(map(_same, expected, actual))
    if isinstance(actual, Enum):
        return expected in (actual.name, actual.value)
    is_real = isinstance(expected, Fraction) or isinstance(actual, float)
    if is_real and isinstance(expected, int | Fraction) and isinstance(actual, Real | Decimal):
        return are_close(expected, actual)
    return bool(expected == actual)


def _shown(outputs: Iterable[Sequence[Any]]) -> str:
    def call(name: Any = "", *values: Any) -> str:
        return f"{name}({', '.join(repr(to_plain(value)) for value in values)})"

    return "; ".join(call(*output) for output in outputs) or "no output"
