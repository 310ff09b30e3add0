"""What the server remembers of each browser."""
