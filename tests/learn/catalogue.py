"""Every discriminant and subspace estimator, in each of its main modes."""

from sklearn.base import clone

from leastwise import learn

CLASSIFIERS = [
    learn.FisherDiscriminant(),
    learn.NearestSubspaceClassifier(),
    learn.FarthestSubspaceClassifier(),
    learn.NearestFarthestSubspaceClassifier(),
]
DISCRIMINANTS = [
    learn.UncorrelatedLDA(),
    learn.LeastSquaresLDA(),
    learn.LeastSquaresLDA(l1_ratio=1.0, tol=1e-8),
    learn.LeastSquaresLDACV(n_alphas=4, cv=2),
    learn.LeastSquaresLDACV(n_alphas=4, cv=2, l1_ratio=1.0, tol=1e-8),
    learn.SideInformationLDA(),
    learn.SideInformationLDA(weighted=True),
]
FACTORIZATIONS = [
    learn.LocalNMF(3, max_iter=200, random_state=0),
    learn.LocalNMF(3, local=False, max_iter=50, random_state=0),
    learn.LocalNMFLDA(3, max_iter=200, random_state=0),
]
SMOOTH = [
    learn.SmoothRegression(),
    learn.SmoothLDA(),
    learn.SmoothPCA(),
    learn.SmoothLPP(),
    learn.SmoothLPP(supervised=False),
    learn.SmoothNPE(),
    learn.SmoothNPE(supervised=False),
]
ESTIMATORS = [*CLASSIFIERS, *DISCRIMINANTS, *FACTORIZATIONS, *SMOOTH]


def fitted(estimator, X, y):
    """A fitted copy. Fisher's discriminant sees the odd labels against the even."""
    return clone(estimator).fit(X, y % 2 if isinstance(estimator, learn.FisherDiscriminant) else y)


def output(model, X):
    """The numbers that a fitted model gives for `X`."""
    methods = ("transform", "decision_function", "predict")
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)
