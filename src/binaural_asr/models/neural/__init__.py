"""The only code that imports PyTorch. Arrays go in and come out."""
