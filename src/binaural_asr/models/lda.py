"""Linear discriminant analysis with HMM states as classes; Meutzner et al., section 5.4."""

import numpy as np

from binaural_asr.arrays import Real


def discriminants(sums: Real, dimensions: int) -> Real:
    """W of eq. 5.17, (dimensions, features), from each class's sum of z z'. It whitens the within-class scatter."""
    sums = sums[sums[:, -1, -1] > 0]
    total = sums.sum(axis=0) / sums[:, -1, -1].sum()
    class_sums, mean = sums[:, -1, :-1], total[-1, :-1]
    class_moment = (class_sums.T / sums[:, -1, -1]) @ class_sums / sums[:, -1, -1].sum()
    within, between = total[:-1, :-1] - class_moment, class_moment - np.outer(mean, mean)
    whitening = np.linalg.inv(np.linalg.cholesky(within + 1e-6 * np.eye(len(mean))))
    _, vectors = np.linalg.eigh(whitening @ between @ whitening.T)
    return vectors[:, ::-1][:, :dimensions].T @ whitening
