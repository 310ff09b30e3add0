"""How a classifier does on rows that it did not learn from: folds, decisions, scores and intervals."""
