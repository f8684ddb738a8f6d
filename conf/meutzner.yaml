# The systems of Meutzner et al. 2013, Table 2, and ours on the same task. docs/experiments.md lists every key.
grammar: grid

front_ends:
  unprocessed:
    kind: unprocessed
  bp: # Table 1 and eq. 3.13
    kind: binaural-mask
    fft_size: 512
    hop: 128
    tau_s: 0.008
    floor: 0.02
    min_count: 5
    local_snr_db: -8
    histogram_bins: 100
    max_level_difference_db: 40
    quefrency_edges: [8, 16]
    cepstral_smoothing: [0, 0.5, 0.9]
  bfup:
    kind: beamformer-uncertainty
  delay-and-sum:
    kind: delay-and-sum
  learned-mvdr: # ours, as are planes and neural; see docs/neural.md
    kind: learned-mvdr

features:
  mfcc:
    kind: mfcc
    kaldi_config: mfcc.conf
  planes:
    kind: planes

models:
  htk: # the challenge's reference system
    kind: kaldi-gmm
    states_per_phoneme: 2
    silence_states: 0
    gaussians: 7
  jasper: &jasper
    kind: jasper
    states_per_phoneme: 3
    gaussians: 3
  jasper-lda:
    <<: *jasper
    lda_dimensions: 37
  neural:
    kind: neural
    network:
      channels: 24
      local_layers: 4
      mixes_bands: true
      kept_channels: 16
      width: 128
      dilations: [1, 2, 4, 8, 2]
      steps: 3400
      batch: 28
      weight_decay: 0.15
    excerpts:
      frames: 72
      min_snr_db: -10
      max_snr_db: 15
      keyword_share: 0.9
      joins_between_words: 0.8
      alignment_lead: 4
      dry_share: 0.6

reference: baseline
systems:
  baseline: {method: BASELINE, train: isolated, front_end: unprocessed, features: mfcc, model: htk}
  htk-bp: {method: HTK BP, train: isolated, front_end: bp, features: mfcc, model: htk}
  jasper-bp: {method: JASPER BP (3), train: isolated, front_end: bp, features: mfcc, model: jasper}
  jasper-bfup: {method: JASPER BF+UP, train: isolated, front_end: bfup, features: mfcc, model: jasper}
  jasper-mixed: {method: JASPER, train: mixed, front_end: unprocessed, features: mfcc, model: jasper, on_request: true}
  jasper-bp-mixed: {method: JASPER BP (1), train: mixed, front_end: bp, features: mfcc, model: jasper}
  jasper-bfup-mixed: {method: JASPER BF+UP (2), train: mixed, front_end: bfup, features: mfcc, model: jasper}
  jasper-bp-lda-mixed: {method: JASPER BP+LDA (4), train: mixed, front_end: bp, features: mfcc, model: jasper-lda}
  rover-12:
    method: ROVER 1,2
    fuse: [jasper-bp-mixed, jasper-bfup-mixed]
  rover-123:
    method: ROVER 1,2,3
    fuse: [jasper-bp-mixed, jasper-bfup-mixed, jasper-bp]
  rover-1234:
    method: ROVER 1,2,3,4
    fuse: [jasper-bp-mixed, jasper-bfup-mixed, jasper-bp, jasper-bp-lda-mixed]
  jasper-mvdr-mixed:
    {method: JASPER learned MVDR, train: mixed, front_end: learned-mvdr, features: mfcc, model: jasper, on_request: true}
  neural: {method: Neural, train: mixed, front_end: unprocessed, features: planes, model: neural, on_request: true}
