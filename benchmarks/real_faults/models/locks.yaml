# The standard library's reentrant lock, as two threads use it, and its BoundedSemaphore(3).
machine: Locks
start: free
constants: {PERMITS: 3}
variables: {thread: int 1..2, owner: int, count: int 1..4}
initial: {depth: 0, permits: 3}
transitions:
  lock: {from: free, to: held, input: Acquire(thread), action: owner = thread; depth = 1, output: Got(True)}
  not_held: {from: free, to: free, input: Release(thread), output: Error()}
  reenter: {from: held, to: held, input: Acquire(thread), guard: thread == owner, action: depth += 1, output: Got(True)}
  contend: {from: held, to: held, input: Acquire(thread), guard: thread != owner, output: Got(False)}
  leave: {from: held, to: held, input: Release(thread), guard: thread == owner and depth > 1, action: depth -= 1}
  unlock: {from: held, to: free, input: Release(thread), guard: thread == owner and depth == 1}
  not_owner: {from: held, to: held, input: Release(thread), guard: thread != owner, output: Error()}
  take: {from: free, to: free, input: Take, guard: permits > 0, action: permits -= 1, output: Got(True)}
  none_left: {from: free, to: free, input: Take, guard: permits == 0, output: Got(False)}
  give: {from: free, to: free, input: Give(count), guard: permits + count <= PERMITS, action: permits += count}
  too_many: {from: free, to: free, input: Give(count), guard: permits + count > PERMITS, output: Error()}
