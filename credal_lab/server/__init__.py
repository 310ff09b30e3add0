"""The command, and what one server does for all of its users."""
