"""Rendering and mixing acoustic scenes."""
