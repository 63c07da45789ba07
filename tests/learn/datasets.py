"""Synthetic samples, and readers of the real data sets that the tests and benchmarks share."""

import numpy as np
from scipy import ndimage, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import KNeighborsClassifier

from examples.orl import resized


def blobs(rows, columns, classes=3, seed=0):
    """Overlapping classes of unequal size, with correlated features."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % (classes + 1) % classes)
    X = random.normal(size=(rows, columns)) + random.normal(size=(classes, columns))[y]
    return X + random.normal(size=(rows, 1)), y


def documents(rows, columns, classes=3, seed=0, length=30):
    """Sparse word counts, with a common vocabulary and some words that each topic prefers."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    words = (columns * random.random((rows, length)) ** 3).astype(int)
    words[:, :4] = (words[:, :4] // 8 + (y[:, None] + 1) * columns // (classes + 1)) % columns
    entries = np.ones(words.size), (np.arange(rows).repeat(length), words.ravel())
    return sparse.csr_matrix(entries, shape=(rows, columns)), y


def pictures(shape, classes=5, per_class=4, seed=0):
    """Positive, smooth signals or images: a pattern per class, and noise that is partly smooth."""
    random = np.random.default_rng(seed)

    def smooth(count):
        return ndimage.gaussian_filter(random.normal(size=(count, *shape)), [0] + [1] * len(shape))

    y = np.arange(classes * per_class) % classes
    images = smooth(classes)[y] + 0.5 * smooth(len(y)) + 0.02 * random.normal(size=(len(y), *shape))
    return images.reshape(len(y), -1) - images.min() + 0.1, y


def keel(data):
    with np.load(data / "keel.npz") as sets:
        names = [key.removesuffix("/X") for key in sets if key.endswith("/X")]
        return {name: (sets[f"{name}/X"].astype(float), sets[f"{name}/y"]) for name in names}


def classification(data, name):
    with np.load(data / "classification" / f"{name}.npz") as table:
        return table["X"].astype(float), table["y"]


def tdt2(data):
    """The tf-idf weights of the TDT2 corpus, and its topics."""
    with np.load(data / "text" / "tdt2.npz") as corpus:
        parts = corpus["data"].astype(float), corpus["indices"].astype("i4"), corpus["indptr"]
        counts = sparse.csr_matrix(parts, shape=corpus["shape"])
        return TfidfTransformer().fit_transform(counts), corpus["y"]


def orl(data, shape):
    """The ORL faces as rows: the aligned crop at 32x32, otherwise resized by area."""
    name = "orl_32x32.npz" if shape == (32, 32) else "orl_112x92.npz"
    with np.load(data / "faces" / name) as faces:
        images, labels = faces["images"].astype(float), faces["labels"]
    return resized(images, shape).reshape(len(images), -1), labels


def choose_per_class(y, count, random):
    """A mask of `count` random samples of each class."""
    rows = [random.permutation(np.flatnonzero(y == label))[:count] for label in np.unique(y)]
    return np.isin(np.arange(len(y)), np.concatenate(rows))


def neighbour_accuracy(transformer, X, y, training):
    """The percentage that 1-NN gets right outside the mask `training`, after `transformer`."""
    features = transformer.fit(X[training], y[training]).transform(X)
    classifier = KNeighborsClassifier(1).fit(features[training], y[training])
    return 100 * classifier.score(features[~training], y[~training])
