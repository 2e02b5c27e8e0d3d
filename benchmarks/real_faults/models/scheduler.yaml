# The standard library's sched.scheduler, with up to two jobs. `soon` is when the first one is due.
machine: Scheduler
start: none
variables: {delay: int 0..20, seconds: int 1..20, job: int 1..99, soon: int, late: int, first: int, second: int}
initial: {now: 0}
transitions:
  enter0: {from: none, to: one, input: "Enter(delay, job)", action: soon = now + delay; first = job}
  run0: {from: none, to: none, input: Run, output: "Ran(0, 0, 0)"}
  empty0: {from: none, to: none, input: Empty, output: Answer(True)}
  wait0: {from: none, to: none, input: Wait(seconds), action: now += seconds}
  after: {from: one, to: two, input: "Enter(delay, job)", guard: now + delay >= soon, action: late = now + delay; second = job}
  before: {from: one, to: two, input: "Enter(delay, job)", guard: now + delay < soon, action: late = soon; second = first; soon = now + delay; first = job}
  early1: {from: one, to: one, input: Run, guard: now < soon, output: "Ran(0, 0, soon - now)"}
  due1: {from: one, to: none, input: Run, guard: now >= soon, output: "Ran(first, 0, 0)"}
  cancel1: {from: one, to: none, input: CancelNext}
  empty1: {from: one, to: one, input: Empty, output: Answer(False)}
  wait1: {from: one, to: one, input: Wait(seconds), action: now += seconds}
  early2: {from: two, to: two, input: Run, guard: now < soon, output: "Ran(0, 0, soon - now)"}
  half: {from: two, to: one, input: Run, guard: soon <= now < late, action: job = first; soon = late; first = second, output: "Ran(job, 0, soon - now)"}
  both: {from: two, to: none, input: Run, guard: now >= late, output: "Ran(first, second, 0)"}
  cancel2: {from: two, to: one, input: CancelNext, action: soon = late; first = second}
  wait2: {from: two, to: two, input: Wait(seconds), action: now += seconds}
