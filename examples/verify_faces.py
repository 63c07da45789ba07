"""Decide whether two photographs show the same person, for people never seen in training.

Side-information LDA scores each pair on intensities, local binary patterns and Gabor magnitudes,
and on their square roots. A support vector machine then fuses the six scores (Kan et al., 2011).

Run ``python verify_faces.py FACES``, with the ORL faces as `orl.read_faces` describes them. It
needs scikit-image.
"""

import sys
from itertools import combinations, product

import numpy as np
from orl import read_faces, resized
from scipy.signal import fftconvolve
from skimage.feature import local_binary_pattern
from skimage.filters import gabor_kernel
from skimage.util import view_as_blocks
from sklearn.metrics import roc_curve
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from leastwise.learn import SideInformationLDA


def pattern_histograms(image):
    """Count the uniform local binary patterns in each block of 8 by 8 pixels."""
    patterns = local_binary_pattern(image.round().astype(np.uint8), 8, 1, "nri_uniform")
    blocks = view_as_blocks(patterns.astype(int), (8, 8)).reshape(-1, 64)
    return [np.bincount(block, minlength=59) for block in blocks]


def gabor_magnitudes(images):
    """Filter at two scales and four angles, and keep every fourth pixel."""
    kernels = [gabor_kernel(*wave) for wave in product((0.12, 0.25), np.arange(4) * np.pi / 4)]
    responses = (fftconvolve(images, kernel[None], "same", axes=(1, 2)) for kernel in kernels)
    return np.stack([np.abs(response[:, 2::4, 2::4]) for response in responses], axis=1)


def describe(images):
    """Return six descriptions of the images, by name, each with a row per image."""
    images = resized(images, (48, 40))
    plain = {
        "intensity": images,
        "LBP": np.array([pattern_histograms(image) for image in images]),
        "Gabor": gabor_magnitudes(images),
    }
    rows = {name: features.reshape(len(images), -1) for name, features in plain.items()}
    return rows | {f"root of {name}": np.sqrt(features) for name, features in rows.items()}


def draw_pairs(rows, people, random):
    """Return all the same pairs among these rows and as many different ones, and which is which."""
    pairs = random.permutation(list(combinations(range(len(rows)), 2)))
    same = np.equal(*people[rows][pairs.T])
    kept = same | (np.cumsum(~same) <= same.sum())
    return pairs[kept], same[kept]


def score_pairs(descriptions, people, known, unknown, random):
    """Learn from pairs of the `known` rows; return a row of scores per pair of the `unknown`."""
    lessons = draw_pairs(known, people, random)
    pairs, same = draw_pairs(unknown, people, random)
    scores = [
        SideInformationLDA().fit_pairs(X[known], *lessons).similarity(*X[unknown][pairs.T])
        for X in descriptions.values()
    ]
    return np.transpose(scores), same


def accuracy_at_equal_errors(scores, same):
    """Return one minus the equal error rate."""
    accepted_wrongly, accepted_rightly, _ = roc_curve(same, scores)
    return np.minimum(1 - accepted_wrongly, accepted_rightly).max()


def main(source):
    """Train on half of the people, and test on the other half."""
    images, people = read_faces(source)
    descriptions, random = describe(images), np.random.default_rng(0)
    is_known = np.isin(people, random.permutation(np.unique(people))[::2])
    known, unknown = np.flatnonzero(is_known), np.flatnonzero(~is_known)

    # The machine must learn what scores look like for strangers, so it too sees held-out people.
    folds = [
        score_pairs(descriptions, people, known[inner], known[outer], random)
        for inner, outer in GroupKFold(3).split(known, groups=people[known])
    ]
    fusion = make_pipeline(StandardScaler(), SVC(gamma=0.02))
    fusion.fit(*(np.concatenate(part) for part in zip(*folds, strict=True)))

    scores, same = score_pairs(descriptions, people, known, unknown, random)
    results = dict(zip(descriptions, scores.T, strict=True))
    for name, score in (results | {"fused": fusion.decision_function(scores)}).items():
        print(f"{name:20}{accuracy_at_equal_errors(score, same):7.1%}")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
