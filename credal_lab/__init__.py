"""Credal Lab, the application. The algorithms are in `evcore`."""
