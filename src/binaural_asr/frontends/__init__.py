"""Enhancement: audio and its context in, audio or features out."""
