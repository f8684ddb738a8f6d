"""Transforms and filters."""
