import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cosine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from leastwise import FitError
from leastwise.learn import SideInformationLDA
from tests.learn import references
from tests.learn.datasets import blobs


@pytest.mark.parametrize("shape", [(80, 10), (30, 70)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("pca_energy", "within_energy"), [(0.95, 1.0), (1.0, 1.0), (0.99, 0.8)])
def test_pairs_match_the_reference(shape, weighted, pca_energy, within_energy):
    X, y = blobs(*shape, classes=5)
    pairs, same = (part[::2] for part in references.all_pairs(y))
    options = {"weighted": weighted, "pca_energy": pca_energy, "within_energy": within_energy}
    model = SideInformationLDA(**options).fit_pairs(X, pairs, same)
    expected = references.side_information_lda(X, pairs, same, **options)
    assert len(model.components_) == (np.ceil(0.75 * len(expected)) if weighted else len(expected))
    references.assert_same_rows(model.components_, expected[: len(model.components_)], 1e-6)


@pytest.mark.parametrize("weighted", [False, True])
def test_labels_stand_for_all_their_pairs(weighted):
    X, y = blobs(250, 9, classes=5)
    listed = SideInformationLDA(weighted=weighted).fit_pairs(X, *references.all_pairs(y))
    implied = SideInformationLDA(weighted=weighted).fit(X, y)
    assert_allclose(implied.components_, listed.components_, atol=1e-10)


def test_equal_classes_span_the_directions_of_lda():
    y = np.arange(100) % 4
    X = blobs(100, 8)[0] + np.eye(8)[y]
    model = SideInformationLDA(3, pca_energy=1).fit_pairs(X, *references.all_pairs(y))
    scalings = LinearDiscriminantAnalysis().fit(X, y).scalings_
    assert subspace_angles(model.components_.T, scalings).max() < 1e-8


def test_similarity_is_the_cosine_of_each_pair():
    X, y = blobs(40, 6)
    model = SideInformationLDA().set_output(transform="pandas").fit(X, y)
    features = model.transform(X).to_numpy()
    expected = [1 - cosine(a, b) for a, b in zip(features[:20], features[20:], strict=True)]
    assert_allclose(model.similarity(X[:20], X[20:]), expected)
    assert abs(model.similarity([model.mean_], X[:1])) <= 1
    with pytest.raises(ValueError, match="as many rows"):
        model.similarity(X[:1], X)


@pytest.mark.parametrize(
    ("pairs", "same", "error", "message"),
    [
        ([[0, 1], [0, 9]], [1, 0], ValueError, "row 1 holds"),
        ([[0, -1], [0, 2]], [1, 0], ValueError, "row 0 holds"),
        ([[0, 0.5], [0, 2]], [1, 0], ValueError, "row numbers"),
        ([0, 1], [1], ValueError, "shape"),
        ([[0, 1], [0, 2]], [1], ValueError, "each of the 2 pairs"),
        ([[0, 1], [0, 2]], [1, 2], ValueError, "True or False"),
        ([[0, 1], [0, 2]], [1, 1], FitError, "no pair of different"),
        ([[0, 0], [0, 2]], [1, -1], FitError, "same class"),
    ],
)
def test_bad_pairs_are_refused(pairs, same, error, message):
    with pytest.raises(error, match=message):
        SideInformationLDA().fit_pairs(blobs(9, 3)[0], pairs, same)
