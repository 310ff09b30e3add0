"""The figures of the lectures."""
