"""Each finding's sentence, once, for pages and reports."""
