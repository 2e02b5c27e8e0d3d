import pytest

import fewest
from tests.machines.sketches import sketch


def problems(*lines, **sections):
    return fewest.check(sketch(*lines, **sections)).to_json()["problems"]


def test_a_sound_machine_has_no_problems():
    assert problems("a b | Put(x) | x != 0 | y = 9 // x", "b a | Get() | | | Show(y)") == []


def test_a_division_by_zero_comes_with_the_inputs_that_cause_it():
    (problem,) = problems("a b | Put(x)", "b c | Get() | | | Show(100 % (x - 12))")
    assert (problem["kind"], problem["transition"]) == ("division-by-zero", "t2")
    assert [step["inputs"] for step in problem["steps"]] == [{"x": 12}, {}]


def test_a_division_that_its_guard_protects_is_no_problem():
    assert problems("a b | Put(x) | x != 0 and 10 // x > 1") == []


def test_a_counter_leaves_its_range_only_after_many_steps():
    (problem,) = problems("a a | Up() | | n += 1", variables={"n": "int 0..50"}, initial={"n": 0})
    assert (problem["kind"], len(problem["steps"])) == ("out-of-range", 51)


def test_a_read_is_reported_only_if_a_run_can_make_it_before_any_write():
    lines = ["a b | Put(x) | | ready = True", "a b | Skip()", "b c | Quit()"]
    assert problems(*lines, "b c | Go() | ready and x > 0", initial={"ready": False}) == []
    (problem,) = problems(*lines, "b c | Go() | x > 0")
    assert (problem["kind"], problem["variable"]) == ("read-before-write", "x")
    assert [step["event"] for step in problem["steps"]] == ["Skip", "Go"]


def test_guards_overlap_only_if_a_run_can_satisfy_both():
    lines = ["b c | Put(x) | x <= low", "b d | Put(y) | y >= 10"]
    assert problems("a b | Set(low) | low < 10", *lines) == []
    (problem,) = problems("a b | Set(low) | low <= 10", *lines)
    assert problem["transitions"] == ["t2", "t3"]
    assert problem["steps"][1]["inputs"] == {"x": 10}


def test_a_state_from_which_no_exit_can_be_reached_is_named():
    (problem,) = problems("a z | Quit()", "a trap | Fall()", exit="z")
    assert (problem["kind"], problem["state"]) == ("no-way-out", "trap")


def test_a_dead_transition_blames_its_guard_or_its_action_whichever_is_at_fault():
    lines = "a b | Put(x) | x > 5 and x < 3 | n = x", "a b | Set(x) | x > 5 | n = x", "a b | Go()"
    guard, action, _ = problems(*lines, variables={"n": "int 0..5"})
    assert guard["message"].endswith("is never true.")
    assert action["message"].endswith("outside its range.")


def events(problem):
    return " ".join(step["event"] for step in problem["steps"])


def test_a_deadlock_that_depends_on_a_counter_comes_with_the_way_there():
    lines = ["q r | Run()", "r q | Fail() | | n += 1", "r p | Park()", "p r | Resume() | n < 2"]
    (problem,) = problems(*lines, "r z | Finish()", exit="z", initial={"n": 0})
    assert (problem["kind"], events(problem)) == ("deadlock", "Run Fail Run Fail Run Park")


@pytest.mark.parametrize(
    ("guard", "kind", "stuck"),
    [
        ("0 < y <= x", "int", lambda x: x <= 0),
        ("x < y < 5", "real", lambda x: x >= 5),
        ("2 * y == x", "int", lambda x: x % 2),
        ("y > x", "int", None),
        ("x < y < x + 1", "real", None),
        ("y == x", "str", None),
        ("len(y) > len(x)", "str", None),
        ("y % 10 == 3 and y > x", "int", None),
        ("y % 10 == 0 and x < y < x + 10", "int", lambda x: x % 10 == 0),
    ],
)
def test_a_deadlock_is_one_that_no_input_leads_out_of(guard, kind, stuck):
    found = problems("a b | Put(x)", f"b c | Get(y) | {guard}", variables={"x": kind, "y": kind})
    assert [each["kind"] for each in found] == (["deadlock"] if stuck else [])
    assert all(stuck(each["steps"][0]["inputs"]["x"]) for each in found)


@pytest.mark.parametrize(
    ("lines", "way"),
    [
        (["a a | Ban() | | n = 1", "a z | Go() | n == 0"], "Ban"),
        (["a a | Up() | | n += 1", "a z | Go() | n == 3"], "Up Up Up Up"),
        (["a a | Up() | | m += 1", "a a | Ban() | | n = 1", "a z | Go() | m > 2 and n < 1"], "Ban"),
        (["a b | Put(n)", "b b | Wait()", "b z | Go() | n != 1234"], "Put"),
    ],
)
def test_a_trap_comes_with_the_step_that_enters_it(lines, way):
    (problem,) = problems(*lines, exit="z", initial={"n": 0, "m": 0})
    assert (problem["kind"], events(problem).endswith(way)) == ("trap", True)


def test_a_trap_is_found_although_an_input_cannot_be_enumerated():
    body = [
        *("a a | Put(w) | on | on = w > 0.5", "a b | One() | | r += 0.25", "c z | Go()"),
        *("b c | Two() | r == 0.75 | r += 0.25", "a a | Up() | | r += 0.25"),
        *("c b | Back() | | on = not on", "b b | Flip() | | r = 2 - r"),
        *("a c | Add(n) | | r += n / 2", "b a | Home(n) | r > 1.5 | r += n / 2"),
    ]
    variables = {"r": "real 0..2", "n": "int 0..2", "w": "real 0..1", "on": "bool"}
    assert "trap" in {each["kind"] for each in problems(*body, exit="z", variables=variables)}


def test_a_way_out_that_is_only_long_is_no_trap():
    assert (
        problems("a a | Up() | | n += 1", "a z | Go() | n > 300", exit="z", initial={"n": 0}) == []
    )


def test_transitions_without_input_that_never_rest_are_reported():
    (problem,) = problems("a b | Go()", "b c", "c b")
    assert (problem["kind"], events(problem)) == ("livelock", "Go")
