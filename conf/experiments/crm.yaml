# The grid experiment on the eight talkers of the Coordinate Response Measure. Needs --corpus, --responses and --noise.
extends: grid
grammar: crm
corpus:
  speech: crm
