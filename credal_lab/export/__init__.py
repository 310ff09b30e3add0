"""What leaves the app: reports, scripts and tables."""
