# The systems of Spille and Meyer 2014, and ours on the same task. docs/experiments.md lists every key.
sentences: 3
published: published/spille2014.csv

front_ends:
  unprocessed:
    kind: unprocessed
  mvdr:
    kind: mvdr

trackers:
  particle-filter:
    kind: particle-filter
  joint:
    kind: joint

features:
  mfcc:
    kind: mfcc
    kaldi_config: mfcc.conf
    normalise: mean-variance
  gabor:
    kind: gabor
  planes:
    kind: planes

models:
  mfcc-gmm: &gmm
    kind: kaldi-gmm
    talkers: held-out
    states_per_phoneme: 3
    silence_states: 3
    gaussians: 4
    flat_start_utterances: 150
    lattice_beam: 4
  gabor-gmm:
    <<: *gmm
    gaussians: 2
    acoustic_scale: 0.02 # twelve times as many features, and far from independent
    posterior_scale: 0.01
  neural: # see docs/neural.md
    kind: neural
    talkers: held-out
    folds: 4
    posterior_scale: 0.03 # longer words, whose frames all repeat the same posterior
    networks: 1
    network: {steps: 1400}
    excerpts: {min_snr_db: -23, max_snr_db: 0, keyword_share: 0.6, speed_change: 0.12}

reference: unprocessed
systems:
  unprocessed: {method: "Front microphones, MFCC", train: scenes, front_end: unprocessed, features: mfcc, model: mfcc-gmm}
  mfcc-tracked:
    {method: "Particle filter, MFCC", train: scenes, front_end: mvdr, tracker: particle-filter, features: mfcc, model: mfcc-gmm}
  gabor-tracked:
    {method: "Particle filter, Gabor", train: scenes, front_end: mvdr, tracker: particle-filter, features: gabor, model: gabor-gmm}
  mfcc-oracle:
    {method: "True angles, MFCC", train: scenes, front_end: mvdr, tracker: oracle, features: mfcc, model: mfcc-gmm}
  gabor-oracle:
    {method: "True angles, Gabor", train: scenes, front_end: mvdr, tracker: oracle, features: gabor, model: gabor-gmm}
  gabor-joint:
    {method: "Joint tracker, Gabor", train: scenes, front_end: mvdr, tracker: joint, features: gabor, model: gabor-gmm}
  neural: &neural
    {method: "Joint tracker, neural", train: scenes, front_end: mvdr, tracker: joint, features: planes, model: neural, on_request: true}
  neural-oracle: {<<: *neural, method: "True angles, neural", tracker: oracle}
