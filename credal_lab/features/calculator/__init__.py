"""The calculator of mass functions."""
