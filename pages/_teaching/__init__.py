"""The course, the gallery and the calculator."""
