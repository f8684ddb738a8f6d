"""The only Python that runs Kaldi's programs or writes its models."""
