tree:
  OS: [win, mac, 3.10]
  Items: [1, 007, -1]
  Payment:
  - invoice
  - card:
      Brand: [Visa, NO]
constraints:
- Payment = invoice -> OS != mac
invalid:
- '"-1"'
aliases:
  win: [w10, w11]
expect:
  Verdict:
    refused: Items < 0
    accepted: otherwise
  Price: Items * 2
