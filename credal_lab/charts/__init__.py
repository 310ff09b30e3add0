"""Results in, Plotly figures out, as plain dictionaries. Nothing here fits a model."""
