# The standard library's concurrent.futures.Future. `Calls` counts the callbacks that have run.
machine: Future
start: pending
variables: {value: int 1..99, result: int}
initial: {callbacks: 0, calls: 0}
transitions:
  listen0: {from: pending, to: pending, input: AddCallback, action: callbacks += 1}
  start: {from: pending, to: running, input: Start, output: Answer(True)}
  cancel0: {from: pending, to: cancelled, input: Cancel, action: calls = callbacks, output: Answer(True)}
  finish0: {from: pending, to: finished, input: SetResult(value), action: result = value; calls = callbacks}
  result0: {from: pending, to: pending, input: Result, output: NotYet()}
  status0: {from: pending, to: pending, input: Status, output: "Status(False, False, False, calls)"}
  listen1: {from: running, to: running, input: AddCallback, action: callbacks += 1}
  cancel1: {from: running, to: running, input: Cancel, output: Answer(False)}
  finish1: {from: running, to: finished, input: SetResult(value), action: result = value; calls = callbacks}
  fail1: {from: running, to: failed, input: SetException, action: calls = callbacks}
  result1: {from: running, to: running, input: Result, output: NotYet()}
  status1: {from: running, to: running, input: Status, output: "Status(True, False, False, calls)"}
  listen2: {from: cancelled, to: cancelled, input: AddCallback, action: calls += 1}
  cancel2: {from: cancelled, to: cancelled, input: Cancel, output: Answer(True)}
  notify: {from: cancelled, to: notified, input: Start, output: Answer(False)}
  late2: {from: cancelled, to: cancelled, input: SetResult(value), output: Invalid()}
  result2: {from: cancelled, to: cancelled, input: Result, output: Cancelled()}
  status2: {from: cancelled, to: cancelled, input: Status, output: "Status(False, True, True, calls)"}
  restart: {from: notified, to: notified, input: Start, output: Invalid()}
  status3: {from: notified, to: notified, input: Status, output: "Status(False, True, True, calls)"}
  listen4: {from: finished, to: finished, input: AddCallback, action: calls += 1}
  cancel4: {from: finished, to: finished, input: Cancel, output: Answer(False)}
  late4: {from: finished, to: finished, input: SetException, output: Invalid()}
  result4: {from: finished, to: finished, input: Result, output: Value(result)}
  status4: {from: finished, to: finished, input: Status, output: "Status(False, True, False, calls)"}
  late5: {from: failed, to: failed, input: SetResult(value), output: Invalid()}
  result5: {from: failed, to: failed, input: Result, output: Raised()}
  status5: {from: failed, to: failed, input: Status, output: "Status(False, True, False, calls)"}
