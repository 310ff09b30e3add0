"""Courses: folders of Markdown lessons, with their tables."""
