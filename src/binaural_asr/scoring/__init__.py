"""Keyword scores and their statistics."""
