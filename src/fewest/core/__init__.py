"""What every layer shares: the protocol of a kind of model, results, budgets and errors."""
