"""Classify documents with least-squares LDA, and see which words a penalty keeps.

Run ``python classify_text.py FOLDER``, where FOLDER has a subfolder of text files for each class.
Without it, the docstrings of five of SciPy's packages serve as the documents.
"""

import inspect
import sys
from importlib import import_module

import numpy as np
from sklearn.datasets import load_files
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from leastwise.learn import LeastSquaresLDA, LeastSquaresLDACV, UncorrelatedLDA


def scipy_docstrings():
    """Return the opening paragraphs of each function's docstring, and its package."""
    documents = {}
    for package in ("linalg", "ndimage", "optimize", "signal", "stats"):
        module = import_module(f"scipy.{package}")
        for name in module.__all__:
            if callable(function := getattr(module, name)) and function.__doc__:
                # The examples further down would give the package's name away.
                documents[inspect.getdoc(function).split("\n---")[0]] = package
    return list(documents), list(documents.values())


def read_folder(folder):
    """Return the text of each file, and the name of its subfolder."""
    files = load_files(folder, encoding="utf-8", decode_error="replace")
    return files.data, np.take(files.target_names, files.target)


def main(folder=None):
    """Compare the discriminants on a held-out third of the documents."""
    texts, labels = read_folder(folder) if folder else scipy_docstrings()
    training, held_out, y, truth = train_test_split(
        texts, labels, test_size=1 / 3, stratify=labels, random_state=0
    )
    words = TfidfVectorizer(stop_words="english").fit(training)
    X, new = words.transform(training), words.transform(held_out)
    print(f"{X.shape[0]} training documents, {X.shape[1]} words\n")

    models = {
        "uncorrelated": UncorrelatedLDA(),
        "ridge": LeastSquaresLDA(),
        "elastic net, cross-validated": LeastSquaresLDACV(l1_ratio=0.5),
        "lasso": LeastSquaresLDA(l1_ratio=1.0),
    }
    for name, model in models.items():
        accuracy = make_pipeline(model, KNeighborsClassifier(1)).fit(X, y).score(new, truth)
        print(f"{name:30}{accuracy:7.1%} right, {model.components_.any(axis=0).sum():6} words")

    print("\nThe lasso's strongest words:")
    lasso = models["lasso"]
    for label, weights in zip(lasso.classes_, lasso.components_, strict=True):
        strongest = words.get_feature_names_out()[np.argsort(-weights)[:6]]
        print(f"{label:>12}: {', '.join(strongest)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
