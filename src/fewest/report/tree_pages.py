"""What the report of each command shows for a tree."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import singledispatch
from itertools import islice
from pathlib import PurePath

from fewest.core.results import Result
from fewest.core.tables import Table
from fewest.report.curve import coverage_curve
from fewest.report.heat_map import heat_map
from fewest.report.page import (
    MAX_ROWS,
    Figure,
    Listing,
    Page,
    Section,
    alarm,
    listing,
    share,
    table_listing,
)
from fewest.report.tree_view import ShownTest, tree_view
from fewest.trees.check import ModelCheck
from fewest.trees.dead import DeadNode, dead_nodes
from fewest.trees.every_case import AllCases
from fewest.trees.existing.check import SuiteCheck
from fewest.trees.existing.correspondence import Correspondence
from fewest.trees.existing.coverage import Coverage
from fewest.trees.existing.diff import TreeDiff
from fewest.trees.existing.faults import InvalidTest
from fewest.trees.existing.kept_suite import STATUSES, KeptSuite
from fewest.trees.existing.reduce import Reduction
from fewest.trees.model import TreeModel
from fewest.trees.nodes import Node
from fewest.trees.sat_queries import SatQueries, listed
from fewest.trees.suite import TreeSuite

# Finding the rules that kill a node takes many calls to the solver.
DEAD_NODES_EXPLAINED = 50


@singledispatch
def tree_page(result: Result) -> Page:
    raise NotImplementedError(type(result))


@tree_page.register
def _generated(suite: TreeSuite) -> Page:
    noun = suite.goals.noun
    figures = [
        Figure(len(suite), "tests"),
        share(suite.covered, suite.required, noun),
        *([Figure(suite.impossible, "impossible")] if suite.impossible else []),
        *([alarm(suite.unknown, "unknown", "warn")] if suite.unknown else []),
    ]
    statuses: Sequence[str] = [""] * len(suite)
    upkeep: list[Section | None] = []
    if isinstance(suite, KeptSuite):
        statuses = suite.statuses
        figures += [Figure(statuses.count(status), status) for status in STATUSES]
        figures.append(alarm(len(suite.retired), "retired", "warn"))
        upkeep = [_edited(suite), _invalid("Retired tests", suite.retired)]
    elif suite.complete_size is None:
        figures.append(Figure(suite.lower_bound, "lower bound", "good" if suite.minimal else ""))
    tests = [ShownTest(t.id, t.row, status) for t, status in zip(suite, statuses, strict=True)]
    left_out = ([suite.goals.describe(values)] for values in suite.left_out)
    lost = suite.required - suite.covered
    sections = [
        tree_view(suite.model, tests, _nodes(suite.dead)),
        *upkeep,
        coverage_curve(suite.gains, suite.required, noun),
        heat_map(
            suite.goals, suite.rows, suite.left_out, all_missing_listed=len(suite.left_out) >= lost
        ),
        listing("Left out", [noun.capitalize()], left_out, total=lost),
        _tests(suite.table(), [test.id for test in suite]),
    ]
    return _page("Generated suite", suite.model, figures, sections, suite.dead)


@tree_page.register
def _all_cases(cases: AllCases) -> Page:
    dead = dead_nodes(SatQueries(cases.model))
    tests = [ShownTest(test.id, test.row) for test in islice(cases, MAX_ROWS + 1)]
    sections = [tree_view(cases.model, tests, _nodes(dead)), table_listing("Tests", cases.table())]
    return _page("All test cases", cases.model, [_count(cases.count)], sections, dead)


@tree_page.register
def _checked_model(check: ModelCheck) -> Page:
    model, suite = check.model, check.suite
    figures = [
        Figure(len(model.parameters), "features" if model.is_feature_model else "parameters"),
        Figure(len(model.rules), "rules"),
        _count(check.test_cases),
        alarm(len(check.dead), "dead nodes"),
    ]
    if suite is not None:
        figures.append(Figure(suite.required, f"possible {check.goals.noun}s"))
        figures.append(Figure(suite.impossible, "impossible"))
    sections = [
        tree_view(model, [], _nodes(check.dead)),
        heat_map(check.goals, None),
        table_listing("Parameters", check.table()),
    ]
    return _page("Model check", model, figures, sections, check.dead)


@tree_page.register
def _checked_suite(check: SuiteCheck) -> Page:
    coverage, dead = check.coverage, check.coverage.reference.dead
    noun = coverage.goals.noun
    invalid = {each.test.id for each in check.invalid}
    tests = [
        ShownTest(t.id, t.row, "invalid" if t.id in invalid else "") for t in check.suite.tests
    ]
    strengths = ([each.goals.strength, each.phrase(check.only_new)] for each in check.strengths)
    figures = [
        Figure(len(tests), "tests"),
        share(coverage.covered, coverage.required, noun),
        alarm(coverage.missing_count, "missing"),
        alarm(len(invalid), "invalid"),
    ]
    sections = [
        tree_view(check.model, tests, _nodes(dead)),
        _invalid("Invalid tests", check.invalid),
        listing("Not included", ["Test"], ([text] for text in check.not_included)),
        coverage_curve(coverage.gains, coverage.required, noun),
        listing("Each strength", ["Strength", "Covered"], strengths),
        _pairs(coverage, range(len(coverage.rows))),
        _tuples(f"Missing {noun}s", coverage),
    ]
    return _page("Suite check", check.model, figures, sections, dead)


@tree_page.register
def _reduced(reduction: Reduction) -> Page:
    coverage, dead = reduction.coverage, reduction.coverage.reference.dead
    tests = [ShownTest(test.id, test.row, "kept") for test in reduction.kept]
    tests += [
        ShownTest(t.id, t.row, "dropped") for t in reduction.valid if t.id in reduction.dropped
    ]
    figures = [
        Figure(len(reduction), "kept", "good" if reduction.optimal else ""),
        Figure(len(reduction.dropped), "dropped"),
        alarm(len(reduction.invalid), "invalid"),
        share(coverage.covered, coverage.required, coverage.goals.noun),
    ]
    stand_ins = ([name, ", ".join(kept)] for name, kept in reduction.dropped.items())
    sections = [
        tree_view(reduction.model, tests, _nodes(dead)),
        table_listing("Kept tests", reduction.table()),
        listing("Dropped tests", ["Test", "Covered by"], stand_ins, total=len(reduction.dropped)),
        _invalid("Invalid tests", reduction.invalid),
        _pairs(coverage, reduction.chosen),
        _tuples("Never covered", coverage),
    ]
    return _page("Reduced suite", reduction.model, figures, sections, dead)


@tree_page.register
def _compared(diff: TreeDiff) -> Page:
    model, dead = diff.model, diff.gained.reference.dead
    matched = Correspondence(diff.lost.goals.model, model)
    staying = set(matched.values.values())
    added = {node for node, value in model.position_of.items() if value not in staying}
    added |= {each.node for each in set(model.parameters) - set(matched.parameters.values())}
    new, gone = f"{diff.gained.goals.noun}s", f"{diff.lost.goals.noun}s"
    figures = [
        Figure(len(diff.edits), "edits"),
        alarm(diff.gained.required, f"new {new}", "good"),
        alarm(diff.lost.required, f"{gone} gone", "warn"),
    ]
    sections = [
        listing("Edits", ["Change", "Kind", "Name", "Detail"], diff.edits, verdicts=0),
        tree_view(model, [], _nodes(dead), added),
        _tuples(f"New {new}", diff.gained),
        _tuples(f"{gone.capitalize()} gone", diff.lost),
    ]
    return _page("Changes", model, figures, sections, dead)


def _page(
    title: str,
    model: TreeModel,
    figures: Sequence[Figure],
    sections: Sequence[Section | None],
    dead: Sequence[DeadNode],
) -> Page:
    reasons = (
        [entry.name, listed(entry.rules, "\n") if index < DEAD_NODES_EXPLAINED else ""]
        for index, entry in enumerate(dead)
    )
    rules = ([rule.location.line or "", rule.text] for rule in model.rules)
    closing = [
        listing("Dead nodes", ["Node", "Because of"], reasons, total=len(dead)),
        listing("Rules", ["Line", "Rule"], rules, total=len(model.rules)),
    ]
    return Page(title, PurePath(model.file or "Model").name, figures, [*sections, *closing])


def _nodes(dead: Sequence[DeadNode]) -> set[Node]:
    return {entry.node for entry in dead}


def _count(cases: int | None) -> Figure:
    if cases is None:
        return Figure("?", "test cases")
    return Figure(cases if cases < 10**12 else f"{Decimal(cases):.2e}", "test cases")


def _tests(table: Table, ids: Sequence[str]) -> Listing | None:
    rows = ([name, *cells] for name, cells in zip(ids, table.rows, strict=True))
    return listing("Tests", ["", *table.header], rows, total=len(ids))


def _edited(suite: KeptSuite) -> Listing | None:
    rows = (
        [origin.id, *edit, "; ".join(reasons)]
        for origin, edits, reasons in zip(suite.origins, suite.edits, suite.reasons, strict=False)
        for edit in edits
    )
    return listing("Changed tests", ["Test", "Column", "Was", "Is", "Why"], rows)


def _invalid(title: str, tests: Sequence[InvalidTest]) -> Listing | None:
    rows = ([str(each.test), "\n".join(each.reasons)] for each in tests)
    return listing(title, ["Test", "Why"], rows, total=len(tests))


def _tuples(title: str, coverage: Coverage) -> Listing | None:
    rows = ([coverage.goals.describe(values)] for values in coverage.missing)
    return listing(title, [coverage.goals.noun.capitalize()], rows, total=coverage.missing_count)


def _pairs(coverage: Coverage, shown: Iterable[int]) -> Section | None:
    return heat_map(
        coverage.goals,
        [coverage.rows[index] for index in shown],
        coverage.missing,
        all_missing_listed=len(coverage.missing) >= coverage.missing_count,
    )
