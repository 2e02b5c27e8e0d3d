"""The t-wise engine. It sees only parameters, values and clauses."""
