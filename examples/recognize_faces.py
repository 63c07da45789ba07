"""Rerun the published comparisons on the ORL faces, and print each beside what is measured here.

Run ``python recognize_faces.py FACES``, with the faces as `orl.read_faces` describes them. It takes
about a minute, and draws the basis images to basis_images.png.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from orl import read_faces, resized
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut, StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from tqdm import tqdm

from leastwise import learn, plot

# Half a point is one image of the 200 tested.
TOLERANCE = 0.5


def show(name, measured, published=None):
    """Print one row of the table."""
    verdict = ""
    if published is not None:
        outcome = "reproduces" if measured > published - TOLERANCE - 1e-9 else "does not reproduce"
        verdict = f"{published:11.2f}  {outcome}"
    print(f"  {name:52}{measured:8.2f}{verdict}", flush=True)


def accuracy(steps, images, y, splits):
    """Return the mean percentage that a pipeline gets right."""
    splits = tqdm(list(splits), disable=None, delay=0.5, leave=False)
    X = images.reshape(len(images), -1)
    return 100 * np.mean([cross_val_score(make_pipeline(*steps), X, y, cv=[s]) for s in splits])


def by_neighbour(steps, images, y, per_person, repeats):
    """Return the accuracy of 1-NN after `steps`, with so many training images per person."""
    splitter = StratifiedShuffleSplit(repeats, train_size=per_person * len(set(y)), random_state=0)
    return accuracy([*steps, KNeighborsClassifier(1)], images, y, splitter.split(y, y))


def compare_subspaces(images, y):
    """Repeat the experiments of Naseem et al. (2010) and Mi et al. (2013)."""
    print(f"{'Subspace classifiers, 10x5':54}measured  published")
    images, first = resized(images, (10, 5)), np.arange(len(y)) % 10 < 5
    halves = [(np.flatnonzero(first), np.flatnonzero(~first))]
    for name, model, published in [
        ("nearest", learn.NearestSubspaceClassifier(), (93.5, 98.75)),
        (
            "nearest-farthest, rank 25",
            learn.NearestFarthestSubspaceClassifier(rank=25),
            (None, 99.25),
        ),
        ("nearest-farthest, ridge", learn.NearestFarthestSubspaceClassifier(), (None, None)),
    ]:
        show(f"{name}, first five", accuracy([model], images, y, halves), published[0])
        each = LeaveOneOut().split(y)
        show(f"{name}, leave one out", accuracy([model], images, y, each), published[1])


def compare_parts(images, y, repeats):
    """Set local NMF with LDA beside other features, as many in number."""
    print("Parts, 50x50, five training images")
    images = resized(images, (50, 50))
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1)
    for name, steps, published in [
        ("local NMF and LDA", [learn.LocalNMFLDA(random_state=0)], 96.0),
        (
            "plain NMF and LDA",
            [learn.LocalNMF(local=False, max_iter=200, random_state=0), lda],
            None,
        ),
        ("PCA and LDA", [PCA(81, svd_solver="full"), lda], None),
    ]:
        show(name, by_neighbour(steps, images, y, 5, repeats), published)


def compare_smooth(images, y, repeats):
    """Set the smooth models of Cai et al. (2007) beside models without smoothing."""
    print("Smooth models, 32x32, two training images")
    images, grid = resized(images, (32, 32)), {"grid_shape": (32, 32)}
    for name, steps in {
        "pixels": [],
        "plain LDA": [LinearDiscriminantAnalysis()],
        "ridge LDA": [learn.LeastSquaresLDA()],
        "smooth LDA": [learn.SmoothLDA(**grid)],
        "smooth LPP": [learn.SmoothLPP(**grid)],
        "smooth NPE": [learn.SmoothNPE(**grid)],
    }.items():
        show(name, by_neighbour(steps, images, y, 2, repeats))


def draw_bases(images, y, picture):
    """Draw what plain NMF, local NMF and smooth LDA find."""
    X, y = resized(images[::2], (50, 50)).reshape(-1, 2500), y[::2]
    figure = Figure((13, 4.7), layout="constrained")
    models = {
        "Plain NMF": learn.LocalNMF(36, local=False, max_iter=200, random_state=0),
        "Local NMF": learn.LocalNMF(36, random_state=0),
        "Smooth LDA": learn.SmoothLDA(grid_shape=(50, 50)),
    }
    for ax, (name, model) in zip(figure.subplots(1, 3), models.items(), strict=True):
        plot.basis_images(model.fit(X, y), (50, 50), count=36, ax=ax).set_title(name)
    figure.savefig(picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces")
    parser.add_argument("--repeats", type=int, default=10, help="random splits to average over")
    arguments = parser.parse_args()
    faces = read_faces(arguments.faces)
    compare_subspaces(*faces)
    compare_parts(*faces, arguments.repeats)
    compare_smooth(*faces, arguments.repeats)
    draw_bases(*faces, "basis_images.png")
