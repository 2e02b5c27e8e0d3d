"""One run in PICT's manner, with PICT's meaning for each option."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from fewest.core.budget import Budget
from fewest.core.errors import FewestError, Location, ModelError, SuiteError
from fewest.core.wording import counted
from fewest.engines.covering_arrays.problem import Row
from fewest.formats.files import read_text
from fewest.formats.flat.pict import DEFAULT_STRENGTH, PictModel, parse_pict
from fewest.formats.flat.pict_parameters import PictDialect
from fewest.formats.flat.pict_seeds import read_seeds
from fewest.trees.dead import dead_warnings
from fewest.trees.generate import CoveringSuite, cover_goals, included_rows
from fewest.trees.goals import TupleGoals
from fewest.trees.model import TreeModel
from fewest.trees.rendering import Rendering
from fewest.trees.submodels import compound


@dataclass(frozen=True)
class PictOptions:
    strength: int | Literal["max"] | None = None
    dialect: PictDialect = field(default_factory=PictDialect)
    seed_file: str | None = None


@dataclass(frozen=True)
class PictSuite:
    """`combinations` counts those that the rows cover, a sub-model's row being one value."""

    model: TreeModel
    rows: Sequence[Row]
    combinations: int
    warnings: Sequence[str]
    complete: bool

    def text(self) -> str:
        rendering = Rendering(self.model)
        lines = (rendering.header, *rendering.cells(self.rows))
        return "".join("\t".join(cells) + "\n" for cells in lines)

    def json(self) -> str:
        rendering = Rendering(replace(self.model, invalid_marker=""))
        rows = [
            [{"key": key, "value": cell} for key, cell in zip(rendering.header, cells, strict=True)]
            for cells in rendering.cells(self.rows)
        ]
        return json.dumps(rows, indent=2, ensure_ascii=False) + "\n"


def load_pict(path: str, options: PictOptions) -> TreeModel:
    """The model with its strength settled and its seeds included.

    A seed file that cannot be read raises `SuiteError`.
    """
    written = parse_pict(_text_of(path, ModelError), path, options.dialect, as_pict=True)
    model = written.tree(_strength(written, options.strength))
    if options.seed_file is None:
        return model
    text = _text_of(options.seed_file, SuiteError)
    seeds, warnings = read_seeds(text, options.seed_file, written)
    return replace(model, included=seeds, warnings=[*model.warnings, *warnings])


def run_pict(model: TreeModel, budget: Budget, seed: int = 0) -> PictSuite:
    """The rows for a loaded model. Its warnings are not repeated."""
    seeds, warnings = included_rows(TupleGoals(model), ()) if model.included else ([], [])
    model = replace(model, included=(), warnings=())
    goals = TupleGoals(model)
    if model.focuses:
        compounds, compound_seeds = compound(goals, budget, seed, seeds)
        main = cover_goals(TupleGoals(compounds.model), budget, seed=seed, seeds=compound_seeds)
        rows = [compounds.expand(row) for row in _needed_rows(main, warnings)]
        # Rules may allow a tuple only in configurations that the sub-models did not choose.
        last = cover_goals(goals, budget, seed=seed, given=rows)
        rows += last.rows
    else:
        main = last = cover_goals(goals, budget, seed=seed, seeds=seeds)
        rows = _needed_rows(main, warnings)
    if unknown := last.unknown:
        warnings.append(
            f"It could not be decided whether a test can hold {unknown:,} combinations."
        )
    rows.sort(key=goals.is_negative)
    return PictSuite(
        model,
        rows,
        sum(main.gains),
        [*warnings, *last.notes, *dead_warnings(last.dead)],
        not unknown,
    )


def _text_of(path: str, fault: type[FewestError]) -> str:
    try:
        return read_text(path)
    except FewestError as error:
        raise fault(error.cause, error.location) from None


def _strength(model: PictModel, asked: int | Literal["max"] | None) -> int:
    highest = model.highest_strength
    if asked is None or asked == "max":
        return highest if asked else min(highest, DEFAULT_STRENGTH)
    if asked > highest:
        things = counted(highest, "parameter")
        note = ", a sub-model counting as one" if model.sub_models else ""
        cause = f"The order is larger than the model, which has {things}{note}."
        raise ModelError(cause, Location(model.file))
    return asked


def _needed_rows(suite: CoveringSuite, warnings: list[str]) -> list[list[int]]:
    """The rows up to the one that completes the coverage. Only seeds can come after it."""
    count = len(suite.rows)
    holders = suite.goals.outcomes.holders(suite.rows).values()
    least = max([1, *((held & -held).bit_length() for held in holders)])
    while count > least and not suite.gains[count - 1]:
        count -= 1
    if surplus := len(suite.rows) - count:
        warnings.append(f"Coverage is complete without the last {counted(surplus, 'seed row')}.")
    return suite.rows[:count]
