# The checkout of a web shop. A list is a choice; a choice nested under a value applies only to it.
tree:
  Browser: [Chrome, Firefox, Safari]
  Device: [desktop, phone]
  Customer:
    - guest
    - member:
        Coupon: [none, valid, expired]
  Payment:
    - card:
        Brand: [Visa, Mastercard]
    - PayPal
    - invoice
  Delivery: [standard, express, pickup]
constraints:
  - invoice req member
  - express mex invoice
