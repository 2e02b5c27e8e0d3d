machine: Bank
start: out
exit: gone
constants:
  FEE: 1
  RECEIPT: true
variables:
  balance: int 0..500
  amount: int 1..500
transitions:
  card:
    from: out
    to: menu
    input: Card(balance)
    output: Show('menu')
  take:
    from: menu
    to: busy
    input: Take(amount)
    guard: amount + FEE <= balance
    action: balance = balance - amount - FEE
    output: Pay(amount)
  next:
    from: busy
    to: menu
    input: Next()
    output: Print(balance, RECEIPT); Beep()
  quit:
    from: menu
    to: gone
    input: Quit()
requirements:
  R1:
  - take
