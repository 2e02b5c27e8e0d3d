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
    lines = ["a b | Put(x) | | ready = True", "a b | Skip()"]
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
