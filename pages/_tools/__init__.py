"""Ways in for the user's own data: uploads, the canvas, labels and images."""
