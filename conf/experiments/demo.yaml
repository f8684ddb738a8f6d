# Table 2 on synthetic voices in a simulated room. Needs no files.
extends: ../meutzner.yaml
corpus:
  kind: demo
