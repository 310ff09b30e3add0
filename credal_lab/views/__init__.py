"""Views that suit every method of a task, and the drawing steps that methods' own views share with them."""
