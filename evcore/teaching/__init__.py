"""The course, the gallery of figures and the calculator."""
