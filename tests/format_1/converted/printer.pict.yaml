tree:
  Paper: [A4, Letter, Envelope]
  Sides: [single, double]
  Copies: [1, 50, 500, 0]
  Staples: [0, 1, 2]
constraints:
- Paper = Envelope -> Sides = single and Staples = 0
- Copies * Staples <= 500
invalid:
- Copies."0"
weights:
  A4: 3
aliases:
  single: [simplex]
