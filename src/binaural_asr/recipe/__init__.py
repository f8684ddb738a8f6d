"""The recipe's stages: directories in, stamped directories out."""
