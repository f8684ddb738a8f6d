# Table 2 on public recordings. Needs --corpus (GRID), --responses and --noise.
extends: ../meutzner.yaml
corpus:
  kind: grid
