# A third-party front end beside the paper's rows; see docs/own-front-end.md.
extends: demo

front_ends:
  wpe:
    function: wpe.py:dereverberate
    options: {taps: 5}
  highpass:
    command: sox -D {input} {output} highpass 200

systems:
  jasper-wpe: {train: isolated, front_end: wpe, features: mfcc, model: jasper}
  jasper-highpass: {train: isolated, front_end: highpass, features: mfcc, model: jasper}
  rover-bp-wpe:
    fuse: [jasper-bp, jasper-wpe]
