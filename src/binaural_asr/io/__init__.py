"""Audio, data directories, archives, responses and configuration files."""
