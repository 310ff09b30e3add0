"""Evidential clustering, one estimator a file; summaries and comparison of credal partitions."""
