# Table 2 on CHiME-2 Track 1. Needs --corpus, and --noise for the binaural processor and mixed training.
extends: ../meutzner.yaml
corpus:
  kind: chime2
published: ../published/meutzner2013.csv
