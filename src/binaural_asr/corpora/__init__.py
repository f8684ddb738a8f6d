"""One module a corpus, each ending in Kaldi data directories."""
