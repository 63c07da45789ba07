"""Show that unequal spreads, not unequal counts, make the midpoint the wrong place to cut.

Run ``python compare_thresholds.py [PICTURE]``; the picture goes to thresholds.png by default.
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from leastwise import plot
from leastwise.learn import FisherDiscriminant

RULES = {"overall_mean": "--", "midpoint": "-", "count": ":", "std": "-.", "best": "-"}
RATIOS = np.geomspace(1, 16, 9)


def two_classes(count_ratio, spread_ratio, random):
    """Draw normal classes whose means are as far apart as 1.5 times their summed spreads."""
    y = np.repeat([0, 1], [int(2000 * count_ratio), 2000])
    spreads = np.array([spread_ratio, 1]) / (spread_ratio + 1)
    X = random.normal(size=(len(y), 4)) * spreads[y, np.newaxis]
    X[:, 0] += 1.5 * y
    return X, y


def balanced_accuracies(count_ratio, spread_ratio, random):
    """Return the balanced accuracy of each rule on new samples, in percent."""
    model = FisherDiscriminant().fit(*two_classes(count_ratio, spread_ratio, random))
    X, y = two_classes(count_ratio, spread_ratio, random)
    is_right = ([model.thresholds_[rule] for rule in RULES] < X @ model.coef_.T) == y[:, np.newaxis]
    return 50 * (is_right[y == 0].mean(axis=0) + is_right[y == 1].mean(axis=0))


def main(picture="thresholds.png"):
    """Vary the counts alone, then the spreads alone."""
    random, figure = np.random.default_rng(0), Figure((11, 8), layout="constrained")
    curves, cuts = figure.subplots(2, 2)
    curves[1].sharey(curves[0])
    for column, (name, powers) in enumerate({"counts": (1, 0), "spreads": (0, 1)}.items()):
        scores = np.array(
            [balanced_accuracies(*ratio ** np.array(powers), random) for ratio in RATIOS]
        )
        for (rule, style), score in zip(RULES.items(), scores.T, strict=True):
            curves[column].semilogx(RATIOS, score, style, label=rule)
        curves[column].set_xticks(RATIOS[::2], [f"{ratio:.0f}:1" for ratio in RATIOS[::2]])
        curves[column].minorticks_off()
        curves[column].set(title=f"Unequal {name}", xlabel=f"ratio of {name}")
        print(f"{name} of 16:1:", *(f"{r} {s:.1f}" for r, s in zip(RULES, scores[-1], strict=True)))

        X, y = two_classes(*4 ** np.array(powers), random)
        cuts[column].set_title(f"The cuts at {name} of 4:1")
        plot.thresholds(FisherDiscriminant().fit(X, y), X, y, ax=cuts[column])
    curves[0].set_ylabel("balanced accuracy (%)")
    curves[0].legend()
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
