# Table 2's systems on the first CHiME challenge. Needs --corpus and --noise.
extends: ../meutzner.yaml
corpus:
  kind: chime1
