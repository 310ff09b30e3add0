"""Reading files, preparing columns, examples and generators."""
