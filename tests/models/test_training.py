from dataclasses import replace

import kaldiio
import numpy as np
import pytest
from kaldi_tools import archive, kaldi
from scipy.linalg import subspace_angles
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from toy_task import MEANS, MIXING, SELF_LOOPS, SETTINGS, TOPOLOGY, draw

from binaural_asr.kaldi.gmm_files import write_transitions
from binaural_asr.models import baum_welch
from binaural_asr.models.baum_welch import Trellises
from binaural_asr.models.em import Trainer, stacked
from binaural_asr.models.gaussians import Mixtures, extended
from binaural_asr.models.jasper import train_jasper
from binaural_asr.models.lda import discriminants


def train(words, features, prior=None, **changes):
    chains = list(map(TOPOLOGY.chain, words))
    return train_jasper(features, chains, TOPOLOGY.size, SETTINGS.model_copy(update=changes), prior)


def state_means(model):
    """In the space of the features as given."""
    means = (model.mixtures.weights[..., None] * model.mixtures.means).sum(axis=1)
    return np.linalg.solve(model.transform[:, :-1], (means - model.transform[:, -1]).T).T


def literal_expectation(model, words, features):
    """Log-likelihood, and the posterior of each frame, state and component, by the textbook recursions."""
    chain = TOPOLOGY.chain(words)
    densities = np.array(
        [
            [np.log(w) + multivariate_normal(m, c).logpdf(features) for w, m, c in zip(*parts, strict=True)]
            for parts in zip(model.weights[chain], model.means[chain], model.covariances[chain], strict=True)
        ]
    ).transpose(2, 0, 1)
    scores = logsumexp(densities, axis=2)
    with np.errstate(divide="ignore"):
        moves = np.log(np.diag(SELF_LOOPS[chain]) + np.diag(1 - SELF_LOOPS[chain[:-1]], 1))
    alpha, beta = np.full((2, *scores.shape), -np.inf)
    alpha[0, 0], beta[-1, -1] = scores[0, 0], np.log(1 - SELF_LOOPS[chain[-1]])
    for t in range(1, len(scores)):
        alpha[t] = logsumexp(alpha[t - 1][:, None] + moves, axis=0) + scores[t]
        beta[-1 - t] = logsumexp(moves + scores[-t] + beta[-t], axis=1)
    total = alpha[-1, -1] + beta[-1, -1]
    return total, np.exp((alpha + beta - total - scores)[..., None] + densities)


@pytest.mark.parametrize("diagonal", [False, True])
def test_expectation_equals_the_textbooks(diagonal, monkeypatch):
    monkeypatch.setattr(baum_welch, "PAIRS_AT_ONCE", 300)
    words, features, _ = draw(6, noise=3)
    covariances = np.tile(9 * MIXING.T @ MIXING, (TOPOLOGY.size, 1, 1, 1))
    model = Mixtures(np.ones((TOPOLOGY.size, 1)), MEANS[:, None], covariances, False).split(0.5)
    model = model.as_diagonal() if diagonal else model
    frames, spans, _ = stacked(features)
    counts = Trellises(frames, spans, list(map(TOPOLOGY.chain, words))).expect(model, SELF_LOOPS)
    total, sums = 0, np.zeros_like(counts.sums)
    for said, values in zip(words, features, strict=True):
        likelihood, posteriors = literal_expectation(model, said, values)
        total += likelihood
        np.add.at(sums, TOPOLOGY.chain(said), np.einsum("tnk,ti,tj->nkij", posteriors, *[extended(values)] * 2))
    assert counts.log_likelihood == pytest.approx(total, abs=0.01)
    needed = np.ones((6, 6), bool)
    needed[:5, :5] = np.eye(5) if diagonal else True
    np.testing.assert_allclose(counts.sums[..., needed], sums[..., needed], rtol=0.01, atol=0.15)


@pytest.mark.parametrize("diagonal", [False, True])
def test_likelihood_never_falls(diagonal):
    words, features, _ = draw(150, noise=3)
    frames, spans, moments = stacked(features)
    trellises = Trellises(frames, spans, list(map(TOPOLOGY.chain, words)))
    trainer = Trainer(SETTINGS, np.stack([moments] * TOPOLOGY.size))
    trainer.update(trellises.equal_shares(trainer.model))
    trainer.model = replace(trainer.model, diagonal=diagonal)
    for _ in range(3):
        likelihoods = [trainer.iterate(trellises, 1).log_likelihood / len(frames) for _ in range(8)]
        assert np.diff(likelihoods).min() > -1e-5
        assert likelihoods[-1] > likelihoods[0] + 1e-3
        trainer.model = trainer.model.split(0.3)


def test_known_parameters_are_recovered():
    words, features, _ = draw(800)
    model = train(words, features, shrinkage_frames=0, flat_start_weight=0.3, flat_start_iterations=20)
    assert model.mixtures.weights.shape == (TOPOLOGY.size, 3)
    np.testing.assert_allclose(state_means(model), MEANS, atol=0.15)
    np.testing.assert_allclose(model.self_loops, SELF_LOOPS, atol=0.04)
    covariances = model.state_moments[:, :5, :5] - np.einsum("si,sj->sij", *[model.state_moments[:, 5, :5]] * 2)
    np.testing.assert_allclose(covariances.mean(axis=0), MIXING.T @ MIXING, atol=0.06)


def test_a_split_follows_the_first_eigenvector():
    model = Mixtures(np.ones((1, 1)), np.zeros((1, 1, 2)), np.array([[[[5.0, 4], [4, 5]]]]), False).split(0.5)
    np.testing.assert_allclose(sorted(model.means[0].tolist()), np.array([[-1, -1], [1, 1]]) * 1.5 / np.sqrt(2))
    assert model.weights.tolist() == [[0.5, 0.5]]


def test_a_talker_with_few_sentences_borrows_the_words_never_said():
    general = train(*draw(300)[:2], flat_start_weight=0.3, flat_start_iterations=20)
    words, features, _ = draw(3, seed=5, avoid=["b"])
    own = train(words, features, general.state_moments, prior_frames=2)
    unsaid = TOPOLOGY.states["b"]
    np.testing.assert_allclose(state_means(own)[unsaid], state_means(general)[unsaid], atol=0.1)
    assert np.abs(state_means(own) - MEANS).max() < 2


def test_lda_equals_kaldis(tmp_path):
    _, features, states = draw(100, noise=2)
    write_transitions(tmp_path, TOPOLOGY, SELF_LOOPS)
    # A state's first transition id is 2 * state + 1.
    lines = (f"u{index:03d} {' '.join(str(2 * state + 1) for state in path)}\n" for index, path in enumerate(states))
    kaldi("ali-to-post ark:- ark:post", tmp_path, "".join(lines).encode())
    command = "acc-lda --rand-prune=0 final.mdl ark:- ark:post acc && est-lda --dim=3 lda.mat acc"
    kaldi(command, tmp_path, archive((f"u{index:03d}", values) for index, values in enumerate(features)))
    frames, classes = extended(np.concatenate(features)).astype(float), np.concatenate(states)
    ours = discriminants(np.stack([frames[classes == c].T @ frames[classes == c] for c in range(TOPOLOGY.size)]), 3)
    theirs = kaldiio.load_mat(str(tmp_path / "lda.mat"))
    np.testing.assert_allclose(ours * np.sign(ours[:, :1] * theirs[:, :1]), theirs, atol=1e-3)


def test_the_models_transform_is_the_lda_of_its_states():
    words, features, states = draw(400)
    model = train(words, features, lda_dimensions=3, flat_start_weight=0.3, flat_start_iterations=20)
    frames, classes = extended(np.concatenate(features)).astype(float), np.concatenate(states)
    truth = discriminants(np.stack([frames[classes == c].T @ frames[classes == c] for c in range(TOPOLOGY.size)]), 3)
    assert model.mixtures.means.shape[-1] == 3
    assert subspace_angles(model.transform[:, :-1].T, truth.T).max() < 0.05
