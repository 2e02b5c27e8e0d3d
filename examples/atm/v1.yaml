# A small cash machine, after the one in Chen (2009). v2.yaml is its next version.
machine: ATM
start: Idle
exit: Done
variables: {pin: int 1..9999, entered: int 1..9999, balance: int 0..5000, amount: int 1..5000}
initial: {attempts: 0}
transitions:
  insert:
    from: Idle
    to: Locked
    input: Card(pin, balance)
    action: attempts = 0
    output: Prompt('PIN')
  retry:
    from: Locked
    to: Locked
    input: Pin(entered)
    guard: entered != pin and attempts < 2
    action: attempts += 1
    output: Prompt('PIN')
  retain:
    from: Locked
    to: Done
    input: Pin(entered)
    guard: entered != pin and attempts == 2
    output: Retain()
  unlock:
    from: Locked
    to: Menu
    input: Pin(entered)
    guard: entered == pin
    output: Prompt('menu')
  pay:
    from: Menu
    to: Menu
    input: Withdraw(amount)
    guard: amount < balance
    action: balance -= amount
    output: Dispense(amount)
  leave:
    from: Menu
    to: Done
    input: Exit()
    output: Receipt(balance); Eject()
