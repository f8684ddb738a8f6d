# The grid experiment on the eight talkers of the Coordinate Response Measure. Needs --corpus, --responses and --noise.
extends: grid
grammar: crm
corpus:
  speech: crm
models:
  jasper-pooled: {kind: jasper, talkers: pooled}
systems:
  jasper-bp-pooled: # shows what the talkers' own models gain
    {method: "JASPER BP, one model for all", train: isolated, front_end: bp, features: mfcc, model: jasper-pooled, on_request: true}
