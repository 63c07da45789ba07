"""Each method as its definition reads, in slow NumPy."""

from itertools import combinations

import numpy as np
from scipy import linalg, optimize, stats


def assert_same_rows(actual, expected, tolerance=1e-7):
    """The rows agree, but for their signs."""
    signs = np.sign(np.sum(actual * expected, axis=1, keepdims=True))
    np.testing.assert_allclose(actual * signs, expected, atol=tolerance * np.abs(expected).max())


def indicators(y):
    members = y[:, None] == np.unique(y)
    shares = members.mean(axis=0)
    return members / np.sqrt(shares) - np.sqrt(shares)


def uncorrelated_lda(X, y):
    centered = (X - X.mean(axis=0)) / np.sqrt(len(X))
    _, values, right = np.linalg.svd(centered, full_matrices=False)
    kept = values > 1e-11 * values[0]
    whitener = right[kept].T / values[kept]
    between = centered.T @ indicators(y) / np.sqrt(len(X))
    rotation, strengths, _ = np.linalg.svd(whitener.T @ between, full_matrices=False)
    return (whitener @ rotation[:, strengths > 1e-8]).T


def duality_gaps(X, y, components, alpha, l1_ratio):
    """Each class's elastic-net gap, as a share of its objective at zero."""
    Y, W, n = indicators(y), components.T, len(y)
    l1, l2 = alpha * l1_ratio, alpha * (1 - l1_ratio)
    fitted = X @ W
    E = Y - (fitted - fitted.mean(axis=0))
    s = (E * E).sum(axis=0) / n + l2 * (W * W).sum(axis=0)
    c = l1 / np.maximum(l1, np.abs(X.T @ E / n - l2 * W).max(axis=0))
    gaps = s / 2 + l1 * np.abs(W).sum(axis=0) - c * (E * Y).sum(axis=0) / n + c * c * s / 2
    return gaps / ((Y * Y).sum(axis=0) / (2 * n))


def fisher_direction(X, y):
    spread = X.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
    difference = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    total = np.atleast_2d(np.cov((X * scale).T))
    direction = scale * (np.linalg.pinv(total, 1e-11, hermitian=True) @ (scale * difference))
    return direction / (direction @ difference)


def fisher_thresholds(z, y):
    classes = z[y == 1], z[y == 0]
    means = np.array([scores.mean() for scores in classes])
    sizes = np.array([len(scores) for scores in classes])
    stds = np.array([scores.std() for scores in classes])
    distances = [np.abs(scores - scores.mean()) for scores in classes]
    inner = [
        distance[(scores >= means[1]) & (scores <= means[0])]
        for scores, distance in zip(classes, distances, strict=True)
    ]

    def split(measures):
        return np.average(means, weights=measures[::-1])

    def density_ratio(cut):
        return np.subtract(*stats.norm.logpdf(cut, means, stds))

    reach = 10 * stds.min()
    bracket = (means[1], means[0] + reach) if stds[0] > stds[1] else (means[1] - reach, means[0])
    cuts = {
        "overall_mean": z.mean(),
        "midpoint": means.mean(),
        "count": split(sizes),
        "std": split(stds),
        "count_std": split(np.sqrt(sizes) * stds),
        "total_deviation": split([part.sum() for part in distances]),
        "gaussian": optimize.brentq(density_ratio, *bracket, xtol=1e-13),
        "inner_total_deviation": split([part.sum() for part in inner]),
        "mean_deviation": split([part.mean() for part in distances]),
        "inner_mean_deviation": split([part.mean() for part in inner]),
    }
    return cuts | {"average": np.mean(list(cuts.values()))}


def all_pairs(y):
    pairs = np.array(list(combinations(range(len(y)), 2)))
    return pairs, y[pairs[:, 0]] == y[pairs[:, 1]]


def side_information_lda(X, pairs, same, weighted, pca_energy, within_energy):
    def leading(matrix, energy):
        values, vectors = (part[..., ::-1] for part in linalg.eigh(matrix))
        kept = (np.cumsum(values) - values < energy * values.sum()) & (values > 1e-10 * values[0])
        return values[kept], vectors[:, kept]

    centered = X - X.mean(axis=0)
    axes = leading(centered.T @ centered, pca_energy)[1]
    first, second = (centered @ axes)[pairs.T]
    cosines = np.sum(first * second, axis=1) / np.prod(linalg.norm([first, second], axis=2), axis=0)
    weights = ~same * (np.maximum(cosines, 0) if weighted else 1)
    differences = first - second
    values, vectors = leading(differences[same].T @ differences[same], within_energy)
    whitened = differences @ vectors / np.sqrt(values)
    rotation = linalg.eigh(whitened.T * weights @ whitened)[1][:, ::-1]
    return (axes @ (vectors / np.sqrt(values)) @ rotation).T


def subspace_distances(rows, X, alpha, rank):
    """The distance from each of `X` to the span of `rows`, in ridge form or truncated."""
    if rank is not None:
        basis = np.linalg.svd(rows, full_matrices=False)[2][:rank]
        return np.linalg.norm(X - X @ basis.T @ basis, axis=1)
    design = np.vstack([rows.T, np.sqrt(alpha) * np.eye(len(rows))])
    targets = np.vstack([X.T, np.zeros((len(rows), len(X)))])
    return np.linalg.norm(targets - design @ np.linalg.lstsq(design, targets, None)[0], axis=0)


def nmf(X, parts, iterations, seed, local):
    random = np.random.RandomState(seed)
    H, W = random.uniform(0.1, 1, (len(X), parts)), random.uniform(0.1, 1, (parts, X.shape[1]))
    H, W = H * W.sum(axis=1), W / W.sum(axis=1, keepdims=True)
    for _ in range(iterations):
        H = H * (X / (H @ W) @ W.T)
        H = np.sqrt(H) if local else H / W.sum(axis=1)
        W = W * (H.T @ (X / (H @ W)))
        W /= W.sum(axis=1, keepdims=True) if local else H.sum(axis=0)[:, None]
    return W / W.sum(axis=1, keepdims=True)


def laplacian(shape):
    total = 0
    for axis, length in enumerate(shape):
        steps = np.diff(np.eye(length), axis=0)
        before, after = (np.eye(int(np.prod(part))) for part in (shape[:axis], shape[axis + 1 :]))
        total = total - np.kron(np.kron(before, steps.T @ steps), after)
    return total


def smooth_directions(left, right, count):
    vectors = linalg.eigh(left, right)[1][:, ::-1][:, :count]
    return (vectors / np.linalg.norm(vectors, axis=0)).T


def smooth_embedding(X, affinities, degrees, shape, alpha, count):
    centered, operator = X - X.mean(axis=0), laplacian(shape)
    right = centered.T * degrees @ centered + alpha * degrees.mean() * operator.T @ operator
    return smooth_directions(centered.T @ affinities @ centered, right, count)


def neighbours(X, y, count):
    """A mask of each row's `count` nearest others, among its class unless `y` is None."""
    distances = np.linalg.norm(X[:, None] - X, axis=2) + np.diag(np.full(len(X), np.inf))
    if y is not None:
        distances[y[:, None] != y] = np.inf
    return (distances.argsort(axis=1).argsort(axis=1) < count) & np.isfinite(distances)


def lpp_affinities(X, y, count):
    joined = neighbours(X, y, count)
    units = X / np.linalg.norm(X, axis=1, keepdims=True)
    return (joined | joined.T) * (1.0 if y is None else np.maximum(units @ units.T, 0))


def npe_affinities(X, y, count):
    weights = np.zeros((len(X), len(X)))
    for row, chosen in enumerate(neighbours(X, y, count)):
        local = (X[chosen] - X[row]) @ (X[chosen] - X[row]).T
        solution = np.linalg.inv(local + 1e-3 * local.trace() * np.eye(len(local))).sum(axis=1)
        weights[row, chosen] = solution / solution.sum()
    return weights + weights.T - weights.T @ weights
