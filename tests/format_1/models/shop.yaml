tree:
  OS: [win, mac, 3.10]
  Items: [1, 007, -1]
  Payment:
    - invoice
    - card:
        Brand: [Visa, NO]
constraints:
  - invoice mex mac
aliases:
  win: [w10, w11]
invalid:
  Items: -1
expect:
  Verdict: {refused: Items < 0, accepted: otherwise}
  Price: Items * 2
