"""Every key of an experiment file. Free of NumPy, so that planning a run starts quickly."""
