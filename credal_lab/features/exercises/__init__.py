"""Exercises made from a seed, to be worked by hand."""
