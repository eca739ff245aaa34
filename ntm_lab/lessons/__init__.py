"""What the lessons compute, and how the challenges are checked."""
