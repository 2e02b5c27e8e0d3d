# cachetools' LRUCache(maxsize=2). `new` is the key that was used last, and `old` the other one.
machine: Cache
start: empty
variables: {key: int 1..3, value: int 1..99, new: int, old: int, new_value: int, old_value: int}
transitions:
  put0: {from: empty, to: one, input: "Put(key, value)", action: new = key; new_value = value}
  get0: {from: empty, to: empty, input: Get(key), output: Missing()}
  evict0: {from: empty, to: empty, input: PopItem, output: Missing()}
  size0: {from: empty, to: empty, input: Size, output: "Size(0, 0)"}
  update1: {from: one, to: one, input: "Put(key, value)", guard: key == new, action: new_value = value}
  put1: {from: one, to: two, input: "Put(key, value)", guard: key != new, action: old = new; old_value = new_value; new = key; new_value = value}
  hit1: {from: one, to: one, input: Get(key), guard: key == new, output: Value(new_value)}
  miss1: {from: one, to: one, input: Get(key), guard: key != new, output: Missing()}
  pop1: {from: one, to: empty, input: Pop(key), guard: key == new, output: Value(new_value)}
  absent1: {from: one, to: one, input: Pop(key), guard: key != new, output: Missing()}
  evict1: {from: one, to: empty, input: PopItem, output: "Item(new, new_value)"}
  clear1: {from: one, to: empty, input: Clear}
  size1: {from: one, to: one, input: Size, output: "Size(1, 1)"}
  update2: {from: two, to: two, input: "Put(key, value)", guard: key == new, action: new_value = value}
  put2: {from: two, to: two, input: "Put(key, value)", guard: key != new, action: old = new; old_value = new_value; new = key; new_value = value}
  hit_new: {from: two, to: two, input: Get(key), guard: key == new, output: Value(new_value)}
  hit_old:
    from: two
    to: two
    input: Get(key)
    guard: key == old
    action: value = old_value; old = new; old_value = new_value; new = key; new_value = value
    output: Value(new_value)
  miss2: {from: two, to: two, input: Get(key), guard: key != new and key != old, output: Missing()}
  pop_new: {from: two, to: one, input: Pop(key), guard: key == new, action: value = new_value; new = old; new_value = old_value, output: Value(value)}
  pop_old: {from: two, to: one, input: Pop(key), guard: key == old, output: Value(old_value)}
  absent2: {from: two, to: two, input: Pop(key), guard: key != new and key != old, output: Missing()}
  evict2: {from: two, to: one, input: PopItem, output: "Item(old, old_value)"}
  clear2: {from: two, to: empty, input: Clear}
  size2: {from: two, to: two, input: Size, output: "Size(2, 2)"}
