tree:
  fee: [0, 5]
  receipt: [true, false]
  screen: [small, wide]
