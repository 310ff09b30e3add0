"""The Classify and Cluster pages."""
