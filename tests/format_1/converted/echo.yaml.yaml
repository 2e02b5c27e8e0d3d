start: a|b
variables:
  text: str
  share: real
  flag: bool
transitions:
  quotes:
    from: a|b
    to: =1+1
    input: Say(text)
    guard: text == 'say "hi"; x=1'
    output: Echo(text)
  lines:
    from: =1+1
    to: 日本 é
    input: Say(text)
    guard: text == 'two\nlines\t\\'
    output: Echo(text)
  empty:
    from: 日本 é
    to: '007'
    input: Say(text)
    guard: text == ''
    output: Echo(text, ' <b>*', '1')
  real:
    from: '007'
    to: a|b
    input: Set(share, flag)
    guard: share * 4 == -1 and flag
    output: Echo(share, flag)
