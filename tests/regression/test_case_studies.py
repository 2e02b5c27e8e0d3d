"""The case studies of Chen (2009), against answers computed by an independent program."""

import json

import pytest

from tests.support import PUBLISHED

FOLDERS = ["simplified-atm", "tahat-atm", "cruise-control", "fuel-pump", "isdn", "tcp-dialer"]


def studies(folder):
    place = PUBLISHED / "regression" / folder
    for study in json.loads((place / "expected.json").read_text())["studies"].values():
        yield place, study, ("--since", place / study["old"], "-f", "json")


def as_set(dependences):
    keys = ("kind", "modification", "from", "to", "variable")
    return {tuple(each[key] for key in keys) for each in dependences if "from" in each}


@pytest.mark.parametrize("folder", [*FOLDERS, "small-cases"])
def test_diff(run, folder):
    for place, study, _ in studies(folder):
        found = run("diff", place / study["old"], place / study["new"], "-f", "json").data
        assert found["modifications"] == study["modifications"]
        assert as_set(found["dependences"]) == as_set(study["ndpms"])
        assert len(found["dependences"]) == len(study["ndpms"])


def test_reduce(run):
    def classes(patterns, links):
        return sorted(
            (each["modification"], each["type"], each["tests"], sorted(map(str, links(each))))
            for each in patterns
        )

    for place, study, options in studies("simplified-atm"):
        wanted = study["reduction"]
        command = ("reduce", place / study["new"], place / wanted["suite"], *options)
        found = run(*command).data
        assert (len(found["tests"]), found["optimal"]) == (wanted["minimum_size"], True)
        assert classes(
            found["patterns"], lambda each, links=found["links"]: (links[i] for i in each["links"])
        ) == classes(wanted["patterns"], lambda each: each["edges"])
        assert as_set(found["never_covered"]) == as_set(wanted["ndpms_not_covered_by_suite"])
        assert [test["id"] for test in run(*command, "--greedy").data["tests"]] == wanted["greedy"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_compact_suites_cover_all_that_is_feasible(run, folder):
    for place, study, options in studies(folder):
        suite = place / study["generation"]["example_suite"]
        result = run("check", place / study["new"], suite, *options)
        assert result.status == 0, result.out
        uncovered = [goal for goal in result.data["goals"] if goal["status"] != "covered"]
        assert as_set(uncovered) == as_set(study["infeasible"])


@pytest.mark.parametrize("folder", FOLDERS)
def test_printed_tests_that_are_not_paths(run, folder):
    for place, study, options in studies(folder):
        if printed := study["generation"].get("published"):
            found = run("check", place / study["new"], place / printed["suite"], *options).data
            faults = {
                each["id"]: f"step {each['step']}: {each['reason']}".split(". ")[0]
                for each in found["invalid"]
            }
            assert faults == printed["not_executable"]
