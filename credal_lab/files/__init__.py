"""What is read from files: tables, images and saved analyses."""
