# The standard library's queue.Queue(maxsize=3), without blocking.
machine: Queue
start: ready
constants: {MAXSIZE: 3}
variables: {item: int 1..99, size: int 0..3, first: int, second: int, third: int, tasks: int}
transitions:
  put:
    from: ready
    to: ready
    input: Put(item)
    guard: size < MAXSIZE
    action: |
      if size == 0:
        first = item
      elif size == 1:
        second = item
      else:
        third = item
      size += 1
      tasks += 1
  overflow: {from: ready, to: ready, input: Put(item), guard: size == MAXSIZE, output: Full()}
  get: {from: ready, to: ready, input: Get, guard: size > 0, action: item = first; first = second; second = third; size -= 1, output: Item(item)}
  underflow: {from: ready, to: ready, input: Get, guard: size == 0, output: Empty()}
  done: {from: ready, to: ready, input: TaskDone, guard: tasks > 0, action: tasks -= 1}
  overdone: {from: ready, to: ready, input: TaskDone, guard: tasks == 0, output: Error()}
  status: {from: ready, to: ready, input: Status, output: "Status(size, size == 0, size == MAXSIZE)"}
