"""Classification and clustering with belief functions."""

__version__ = "0.1.0"
