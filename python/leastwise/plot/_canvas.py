"""What all pictures share: their colours, their axes and their handling of users' text."""

from matplotlib.axes import Axes

# From Okabe and Ito's palette, which stays distinct with any colour vision.
BLUE = "#0072b2"
GREEN = "#009e73"
ORANGE = "#e69f00"
RED = "#d55e00"
GREY = "#7f7f7f"


def axes_or_new(ax: Axes | None, projection: str | None = None) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot(projection=projection)


def literal(text: object) -> str:
    """Keep Matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")
