# Two moving talkers. Needs --corpus and --responses, and --steering unless the responses' folder has them.
extends: ../spille.yaml
corpus:
  kind: moving
grammar: crm
