"""A folder for each part of the app."""
