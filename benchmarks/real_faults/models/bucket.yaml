# token-bucket's Limiter(rate=2, capacity=10), for one key. A bucket is refilled only when it is used.
machine: Bucket
start: unused
constants: {RATE: 2, CAPACITY: 10}
variables: {wanted: int 1..12, seconds: int 1..9}
initial: {tokens: 0, idle: 0}
transitions:
  first: {from: unused, to: used, input: Consume(wanted), guard: wanted <= CAPACITY, action: tokens = CAPACITY - wanted, output: Allowed()}
  too_many: {from: unused, to: used, input: Consume(wanted), guard: wanted > CAPACITY, action: tokens = CAPACITY, output: Denied()}
  count0: {from: unused, to: unused, input: Count, output: Tokens(0)}
  wait0: {from: unused, to: unused, input: Wait(seconds)}
  consume:
    from: used
    to: used
    input: Consume(wanted)
    action: |
      tokens = min(CAPACITY, tokens + RATE * idle)
      idle = 0
      if wanted <= tokens:
        tokens -= wanted
        Allowed()
      else:
        Denied()
  count1: {from: used, to: used, input: Count, output: Tokens(tokens)}
  wait1: {from: used, to: used, input: Wait(seconds), action: idle += seconds}
