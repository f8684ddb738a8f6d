import shutil

import numpy as np
import pytest

from binaural_asr.arrays import seeded_rng
from binaural_asr.errors import UserError
from binaural_asr.models.example import Example
from binaural_asr.settings.neural import NetworkSettings, NeuralSettings

torch = pytest.importorskip("torch")

from binaural_asr.models.neural.optimiser import orthogonalised  # noqa: E402
from binaural_asr.models.neural.trainer import mask_loss  # noqa: E402
from binaural_asr.systems import networks  # noqa: E402

TINY = NetworkSettings(channels=8, mixes_bands=True, width=16, dilations=(1,), steps=120, batch=4, learning_rate=0.03)
KEYWORDS = np.array([0, 1, 1, 2])


def draw(number):
    """State k lights up band 2 k."""
    rng = seeded_rng("toy", number)
    states = rng.integers(4, size=4).repeat(4)
    mask = (np.arange(8) == 2 * states[:, None]).astype(np.float32)
    return Example(mask[..., None] + rng.standard_normal((16, 8, 8), np.float32) / 3, mask, 1 - mask, states)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    networks.train_network(networks.recogniser_file(folder, 0), TINY, draw, KEYWORDS, folder / "checkpoint.npz")
    return folder


def test_it_learns_states_and_masks_and_takes_an_odd_length(trained):
    planes, mask, _, states = (array[:15] for array in draw(-1))
    likelihoods = networks.load_recogniser(trained, NeuralSettings(networks=1, network=TINY))(planes.reshape(15, -1))
    assert np.array_equal(likelihoods.argmax(axis=1), states)
    estimate = networks.load_network(networks.recogniser_file(trained, 0), TINY).infer(planes)[1]
    assert np.array_equal(estimate.argmax(axis=1), mask.argmax(axis=1))


def test_interrupted_training_resumes_to_the_same_weights(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "CHECKPOINT_STEPS", 20)
    path, drawn = networks.recogniser_file(tmp_path, 0), []

    def failing(number):
        if number == 30 * TINY.batch:
            raise KeyboardInterrupt
        return draw(number)

    with pytest.raises(KeyboardInterrupt):
        networks.train_network(path, TINY, failing, KEYWORDS, tmp_path / "checkpoint.npz")
    torch.set_num_threads(2)
    networks.train_network(path, TINY, lambda n: drawn.append(n) or draw(n), KEYWORDS, tmp_path / "checkpoint.npz")
    assert drawn[1] == 20 * TINY.batch
    with np.load(path) as resumed, np.load(networks.recogniser_file(trained, 0)) as whole:
        assert all(np.array_equal(resumed[name], whole[name]) for name in whole)


def test_the_networks_of_a_model_are_averaged(trained, tmp_path):
    paths = [networks.recogniser_file(tmp_path, member) for member in range(2)]
    shutil.copy(networks.recogniser_file(trained, 0), paths[0])
    networks.train_network(paths[1], TINY.model_copy(update={"steps": 2}), draw, KEYWORDS, tmp_path / "checkpoint.npz")
    planes = draw(-1).planes
    first, second = (networks.load_network(path, TINY).infer(planes)[0] for path in paths)
    both = networks.load_recogniser(tmp_path, NeuralSettings(networks=2, network=TINY, prior_scale=0))
    np.testing.assert_allclose(both(planes.reshape(16, -1)), (first + second) / 2, atol=1e-5)


def test_the_mask_loss_is_least_at_the_targets_share():
    wanted, unwanted = torch.from_numpy(seeded_rng("powers").exponential(size=(2, 3, 10, 4)))
    logits = (wanted / unwanted).log()
    least = mask_loss(logits, wanted, unwanted)
    assert all(mask_loss(logits + error, wanted, unwanted) > least for error in (-0.01, 0.01))


def test_weights_of_another_shape_are_refused(trained):
    with pytest.raises(UserError, match="does not fit"):
        networks.load_recogniser(trained, NeuralSettings(networks=1, network=TINY.model_copy(update={"width": 8})))


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_orthogonalising_keeps_the_singular_vectors(shape):
    matrix = seeded_rng("matrix").standard_normal(shape)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalised(torch.from_numpy(matrix)).numpy() @ right.T
    np.testing.assert_allclose(core, np.diag(core.diagonal()), atol=1e-9)
    np.testing.assert_allclose(core.diagonal(), 1, atol=0.35)
