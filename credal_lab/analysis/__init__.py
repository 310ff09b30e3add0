"""A fitted model with its data, what it says, and the contracts that methods, tasks and views meet."""
