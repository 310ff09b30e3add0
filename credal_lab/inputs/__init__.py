"""What a method is given: the table, the roles of its columns, and the examples' own settings."""
