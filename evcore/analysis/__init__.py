"""Settings and data in; results, pictures, explanations and files out."""
