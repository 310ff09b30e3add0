"""Tables: the kinds and roles of their columns, their preparation for a model, and the examples."""
