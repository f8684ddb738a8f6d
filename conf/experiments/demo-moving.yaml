# Two moving talkers with synthetic voices and a simulated head. Needs no files.
extends: ../spille.yaml
corpus:
  kind: demo-moving
grammar: matrix-en
