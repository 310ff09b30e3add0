"""Evidential classifiers, one a file."""
