"""Runs a machine's scenario against an adapter, and says where the two part ways."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import chain, pairwise
from numbers import Real
from typing import Any

from fewest.core.names import without_punctuation
from fewest.core.python_names import CURRENT_STATE, method_name, python_name
from fewest.core.tests import Test
from fewest.machines.failures import Failure, show_answer, whole_report
from fewest.machines.language.values import to_plain
from fewest.machines.model import Machine, Transition, is_in_state
from fewest.machines.steps import Step, are_close

Outputs = list[tuple[Any, ...]]

_REFUSED = ", as the model refuses this input here"


@dataclass(frozen=True)
class Runner:
    test: Test
    steps: Sequence[Step]
    # The model under the test's configuration, unless the test was made without one.
    machine: Machine | None = None

    def run(self, adapter: object) -> None:
        __tracebackhide__ = True
        if failure := self.first_failure(adapter):
            raise failure.with_report(self.report(failure))
        self.warn_if_idle(adapter)

    def first_failure(self, adapter: object) -> Failure | None:
        __tracebackhide__ = True
        for first, last in self._calls(adapter):
            called = (n for n in range(first, last + 1) if _is_called(adapter, self.steps[n]))
            sent = next(called, first)
            step = self.steps[sent]
            method = _step_method(adapter, step)
            if method is None:
                return Failure(sent, last + 1, _missing_method(adapter, step), lacks_method=True)
            try:
                actual = _as_outputs(_call(method, step))
                findings = _differences(adapter, actual, step, self.steps[first : last + 1])
            except Exception as error:
                return Failure(sent, last + 1, [f"raised:   {error!r}"], error)
            if findings:
                return Failure(sent, last + 1, findings)
        return None

    def report(self, failure: Failure) -> str:
        return whole_report(self.test, self.steps, self.machine, failure)

    def warn_if_idle(self, adapter: object) -> None:
        if CURRENT_STATE not in dir(adapter) and not any(step.outputs for step in self.steps):
            warnings.warn(
                f"{self.test.id} compares nothing with the system: it expects no output, and "
                f"{type(adapter).__name__} has no {CURRENT_STATE}. Add that, or give the model's "
                "transitions outputs.",
                stacklevel=4,
            )

    def fits(self, adapter: object) -> bool:
        """Whether it has a method for any of the inputs."""
        return any(_method(adapter, event) for event in {step.event for step in self.steps})

    def unsent(self, adapter: object) -> list[Transition]:
        """The transitions with an event that this adapter's system is taken to fire by itself."""
        return [
            each
            for each in (self.machine.transitions if self.machine else ())
            if each.event
            and not _is_called(adapter, Step(each.id, each.event, {}, (), each.target, each.id))
        ]

    def _calls(self, adapter: object) -> list[tuple[int, int]]:
        """The first and last step of each call.

        Without a method for them, steps that need no input happen within the call next to them.
        """
        called = [index for index, step in enumerate(self.steps) if _is_called(adapter, step)]
        starts = [0, *called[1:]] if self.steps else []
        return [(start, end - 1) for start, end in pairwise([*starts, len(self.steps)])]


def _differences(adapter: object, actual: Outputs, sent: Step, call: Sequence[Step]) -> list[str]:
    """How the answer to one call, or else the state after it, differs from the model's."""
    expected = [output for step in call for output in step.outputs]
    if not _same(expected, actual):
        wanted = show_answer(expected) + ("" if expected or sent.taken else _REFUSED)
        return [f"expected: {wanted}", f"actual:   {show_answer(actual)}"]
    if CURRENT_STATE in dir(adapter):
        state, wanted = getattr(adapter, CURRENT_STATE), call[-1].state
        state = state() if callable(state) else state
        shown = state.name if isinstance(state, Enum) else str(state)
        if not (_same(wanted, state) or is_in_state(shown, wanted)):
            return [f"expected state: {wanted}", f"actual state:   {state}"]
    return []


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


def _arrow_event(step: Step) -> str:
    """The name for a diagram's arrow that has no label."""
    return f"to_{step.state.strip('[]')}"


def _step_method(adapter: object, step: Step) -> Callable[..., Any] | None:
    method = _method(adapter, step.event)
    return method if method or step.event else _method(adapter, _arrow_event(step))


def _is_called(adapter: object, step: Step) -> bool:
    """An arrow without a label needs no method, if the state shows that it fired."""
    is_unlabelled = step.event == _arrow_event(step) and CURRENT_STATE in dir(adapter)
    return (bool(step.event) and not is_unlabelled) or _step_method(adapter, step) is not None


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
