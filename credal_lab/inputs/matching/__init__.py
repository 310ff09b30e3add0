"""How results from elsewhere line up with a table: by rows, columns and classes."""
