from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

import fewest
from tests.existing.helpers import as_dicts, ids, pairs_of, sketches, some_of


def listed(tuples):
    return {tuple(sorted(values.items())) for values in tuples}


@given(sketches, st.data())
def test_check_finds_the_invalid_rows_and_the_missing_pairs(sketch, data):
    rows = data.draw(some_of(sketch.rows))
    found = fewest.check(sketch.model, rows).to_json()
    covered = pairs_of(filter(sketch.allows, rows))
    invalid = [f"T{n}" for n, row in enumerate(rows, 1) if not sketch.allows(row)]
    assert [each["id"] for each in found["invalid"]] == invalid
    assert found["goals"]["covered"] == len(covered)
    assert listed(found["missing"]) == pairs_of(sketch.cases) - covered
    assert found["goals"]["missing"] == len(found["missing"])


@given(sketches, sketches, st.data())
def test_keep_completes_a_suite_with_the_fewest_edits(old, new, data):
    rows = [{"id": f"R{n}", **row} for n, row in enumerate(data.draw(some_of(old.cases)))]
    suite = fewest.generate(new.model, keep=rows, effort=0)
    written = as_dicts(suite)
    tests = [{column: row[column] for column in new.values} for row in written]
    assert all(test in new.cases for test in tests)
    assert pairs_of(tests) == pairs_of(new.cases)
    assert suite.covered == len(pairs_of(tests))

    by_id = {row["id"]: row for row in written}
    retired = ids(suite.to_json()["retired"])
    for row in rows:

        def edits(other, row=row):
            return sum(row[c] != other[c] for c in new.values if c in row)

        least = min(map(edits, new.cases))
        if row["id"] in retired:
            assert least > 0
        else:
            assert edits(by_id[row["id"]]) == least
            assert all(by_id[row["id"]][c] == row[c] for c in row if c not in new.values)


@given(sketches, sketches)
def test_since_and_diff_see_exactly_the_new_pairs(old, new):
    before, after = pairs_of(old.cases), pairs_of(new.cases)
    suite = fewest.generate(new.model, since=old.model, effort=0)
    assert pairs_of(as_dicts(suite)) >= after - before
    assert suite.required == len(after - before)
    assert bool(len(suite)) == bool(after - before)
    found = fewest.diff(old.model, new.model).to_json()
    assert listed(found["new"]) == after - before
    assert listed(found["gone"]) == before - after


@given(sketches, st.data())
def test_reduce_keeps_the_smallest_subset_with_the_same_pairs(sketch, data):
    rows = data.draw(some_of(sketch.cases))
    reduction = fewest.reduce(sketch.model, rows)
    subsets = (subset for size in range(9) for subset in combinations(rows, size))
    smallest = next(subset for subset in subsets if pairs_of(subset) == pairs_of(rows))
    assert reduction.to_json()["optimal"]
    assert len(reduction) == len(smallest)
    assert pairs_of(reduction) == pairs_of(rows)
    by_id = {f"T{number}": row for number, row in enumerate(rows, 1)}
    for dropped in reduction.to_json()["dropped"]:
        kept = dropped["covered_by"]
        assert pairs_of([by_id[dropped["id"]]]) <= pairs_of(by_id[name] for name in kept)
