"""Combining the words of several recognisers."""
