"""Mass functions and their algebra."""
