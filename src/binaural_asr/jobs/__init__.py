"""Launchers with Kaldi's contract."""
