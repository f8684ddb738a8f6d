"""The binaural-asr command."""
