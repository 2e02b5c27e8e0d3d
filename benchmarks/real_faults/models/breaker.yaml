# pybreaker's CircuitBreaker(fail_max=3, reset_timeout=60, success_threshold=2).
machine: Breaker
start: closed
constants: {FAIL_MAX: 3, TIMEOUT: 60, THRESHOLD: 2}
variables: {seconds: int 1..100}
initial: {fails: 0, successes: 0, waited: 0}
transitions:
  pass: {from: closed, to: closed, input: Succeed, action: fails = 0, output: Returned()}
  excuse: {from: closed, to: closed, input: Excluded, action: fails = 0, output: Raised()}
  fail: {from: closed, to: closed, input: Fail, guard: fails + 1 < FAIL_MAX, action: fails += 1, output: Raised()}
  trip: {from: closed, to: open, input: Fail, guard: fails + 1 >= FAIL_MAX, action: fails += 1; waited = 0, output: Tripped()}
  force: {from: closed, to: open, input: Open, action: waited = 0}
  status0: {from: closed, to: closed, input: Status, output: "Status('closed', fails, successes)"}
  wait: {from: open, to: open, input: Wait(seconds), action: waited += seconds}
  reject: {from: open, to: open, input: Succeed, guard: waited < TIMEOUT, output: Rejected()}
  reject_bad: {from: open, to: open, input: Fail, guard: waited < TIMEOUT, output: Rejected()}
  trial: {from: open, to: half, input: Succeed, guard: waited >= TIMEOUT, action: fails = 0; successes = 1, output: Returned()}
  bad_trial: {from: open, to: open, input: Fail, guard: waited >= TIMEOUT, action: fails += 1; waited = 0, output: Tripped()}
  reset: {from: open, to: closed, input: Close, action: fails = 0}
  allow: {from: open, to: half, input: HalfOpen}
  status1: {from: open, to: open, input: Status, output: "Status('open', fails, successes)"}
  again: {from: half, to: half, input: Succeed, guard: successes + 1 < THRESHOLD, action: fails = 0; successes += 1, output: Returned()}
  recover: {from: half, to: closed, input: Succeed, guard: successes + 1 >= THRESHOLD, action: fails = 0; successes = 0, output: Returned()}
  relapse: {from: half, to: open, input: Fail, action: fails += 1; successes = 0; waited = 0, output: Tripped()}
  trust: {from: half, to: closed, input: Close, action: fails = 0; successes = 0}
  status2: {from: half, to: half, input: Status, output: "Status('half-open', fails, successes)"}
