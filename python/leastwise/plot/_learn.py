"""Pictures of fitted estimators."""

from collections.abc import Sequence
from math import ceil, prod, sqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leastwise._types import FloatArray
from leastwise.plot._canvas import BLUE, GREY, ORANGE, RED, axes_or_new, literal
from leastwise.plot._fonts import with_fonts

__all__ = ["basis_images", "thresholds"]


def thresholds(
    model: Any, X: ArrayLike | None = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw two classes along Fisher's direction, and below them where each rule cuts.

    Parameters
    ----------
    model : FisherDiscriminant
        Fitted.
    X : array-like of shape (n_samples, n_features), optional
    y : array-like of shape (n_samples,), optional
        Samples to draw as histograms. Without them, each class is a normal curve.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from leastwise import learn, plot
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> ax = plot.thresholds(learn.FisherDiscriminant().fit(X, y), X, y)
    """
    cuts = _fitted(model, "thresholds_")
    if (X is None) != (y is None):
        raise ValueError("give both X and y, or neither")
    ax = axes_or_new(ax)
    means, spreads = model.projected_means_, np.maximum(model.projected_stds_, 0.005)
    reach = [*(means - 3.5 * spreads), *(means + 3.5 * spreads), *cuts.values()]
    edges = np.linspace(min(reach), max(reach), 600 if X is None else 60)
    centres = (edges[1:] + edges[:-1]) / 2
    if X is None:
        heights = np.exp(-(((centres - means[:, None]) / spreads[:, None]) ** 2) / 2)
        heights /= spreads[:, None]
    else:
        scores = (model.decision_function(X) + model.threshold_).clip(edges[0], edges[-1])
        members = [scores[np.asarray(y) == label] for label in model.classes_]
        heights = np.array([np.histogram(part, edges)[0] / max(len(part), 1) for part in members])

    areas = [
        ax.stairs(height / (heights.max() or 1), edges, fill=True, color=colour, alpha=0.55)
        for height, colour in zip(heights, (BLUE, ORANGE), strict=True)
    ]
    classes = [f"class {literal(label)}" for label in model.classes_]
    ax.legend(areas, classes, loc="upper center", ncols=2, frameon=False)
    ax.set_ylim(-1.1, 1.3)
    names = sorted(cuts, key=cuts.get)
    rows = -np.arange(1, len(names) + 1) / len(names)
    ax.scatter([cuts[name] for name in names], rows, s=16, color=GREY, zorder=3)
    ax.axvline(model.threshold_, color=RED, linewidth=1)
    ax.set_yticks(rows, names, fontsize="small")
    ax.grid(axis="y", linewidth=0.3)
    ax.set_xlabel("position along Fisher's direction")
    return with_fonts(ax)


def basis_images(
    model: Any, grid_shape: Sequence[int] | None = None, *, count: int = 100, ax: Axes | None = None
) -> Axes:
    """Draw a model's parts, components or coefficients as a sheet of images.

    Each image is scaled on its own. Non-negative parts are dark on white; signed weights are red
    where positive and blue where negative. Signals are drawn as curves, one below another, or in
    their own units if there is only one. A volume is drawn by its middle slice.

    Parameters
    ----------
    model : estimator or array-like of shape (n_images, n_features)
        Of a fitted estimator, the first of ``parts_``, ``components_`` and ``coef_`` that it has.
    grid_shape : tuple of int, optional
        The shape of one image; by default the estimator's own, else that of a signal.
    count : int, default=100
        The most images to draw.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from leastwise import learn, plot
    >>> model = learn.LocalNMF(12, random_state=0).fit(load_digits().data[:200])
    >>> ax = plot.basis_images(model, (8, 8))
    """
    weights = _fitted(model, "parts_", "components_", "coef_") if hasattr(model, "fit") else model
    rows = np.atleast_2d(np.asarray(weights, float))[:count]
    if grid_shape is None:
        grid_shape = getattr(model, "grid_shape", None)
    shape = rows.shape[1:] if grid_shape is None else tuple(np.atleast_1d(grid_shape).tolist())
    if not rows.size or prod(shape) != rows[0].size:
        raise ValueError(f"weights of shape {rows.shape} do not fill a grid of {shape}")
    images = rows.reshape(len(rows), -1)
    images = images / np.abs(images).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)

    ax = axes_or_new(ax)
    if len(shape) == 1:
        baselines = -2.2 * np.arange(len(images))
        ax.hlines(baselines, 0, shape[0] - 1, color=GREY, linewidth=0.5)
        ax.plot((rows if len(rows) == 1 else images).T + baselines, color=BLUE, linewidth=1)
        ax.set(xlabel="feature", ylabel="weight" if len(rows) == 1 else "component")
        if len(rows) > 1:
            ax.set_yticks(baselines, [str(index) for index in range(len(images))])
        return ax
    middle = (slice(None), *(length // 2 for length in shape[:-2]))
    sheet = _sheet(images.reshape(-1, *shape)[middle])
    colours, low = ("RdBu_r", -1) if images.min() < 0 else ("Greys", 0)
    ax.imshow(sheet, cmap=colours, vmin=low, vmax=1, interpolation="nearest")
    ax.set(xticks=[], yticks=[], facecolor="0.8")
    return ax


def _sheet(images: FloatArray) -> FloatArray:
    """Lay images out in a near square, with NaN between them."""
    count, height, width = images.shape
    across, gap = ceil(sqrt(count)), ceil(max(height, width) / 25)
    down = ceil(count / across)
    padding = (0, down * across - count), (0, gap), (0, gap)
    cells = np.pad(images, padding, constant_values=np.nan)
    rows = cells.reshape(down, across, height + gap, width + gap).swapaxes(1, 2)
    return rows.reshape(down * (height + gap), -1)[:-gap, :-gap]


def _fitted(model: Any, *names: str) -> Any:
    for name in names:
        if hasattr(model, name):
            return getattr(model, name)
    raise ValueError(f"this {type(model).__name__} has no {' or '.join(names)}: is it fitted?")
