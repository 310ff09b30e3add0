"""What the algorithms share: neighbours, gaps, limits, progress and kernels."""
