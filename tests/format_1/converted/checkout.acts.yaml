tree:
  payment: [card, invoice, voucher]
  items: [1, 5, 20]
  member: [true, false]
  express: [true, false]
constraints:
- payment = invoice -> member = true
- payment = voucher -> items * 10 <= 50
focus:
  payment, items, member: 3
include:
- payment: card
  items: 1
  member: false
