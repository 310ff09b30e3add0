"""From settings and a table to a fitted result and its pictures: what `plot` and `open_analysis` need."""
