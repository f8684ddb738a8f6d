"""Finding and following talkers."""
