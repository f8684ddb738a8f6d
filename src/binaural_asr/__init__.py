"""Speech recognition in noise with two ears or hearing-aid microphones."""
