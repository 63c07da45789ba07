"""What every ``fit`` shares: it replaces a model whole or not at all, and warns from its caller."""

import warnings
from collections.abc import Callable
from functools import cache, cached_property, wraps
from typing import Any, TypeVar, cast

from sklearn.exceptions import ConvergenceWarning

Method = TypeVar("Method", bound=Callable[..., Any])


def all_or_nothing(fit: Method) -> Method:
    """Make `fit` forget what the last model computed on request, and restore it all on failure."""

    @wraps(fit)
    def guarded(self: Any, *arguments: Any, **options: Any) -> Any:
        state = vars(self)
        before = state.copy()
        for name in _computed_on_request(self.__class__):
            state.pop(name, None)
        try:
            return fit(self, *arguments, **options)
        except BaseException:
            state.clear()
            state.update(before)
            raise

    return cast(Method, guarded)


@cache
def _computed_on_request(kind: type) -> list[str]:
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return [name for name, member in members if isinstance(member, cached_property)]


def warn(message: str, category: type[Warning] = UserWarning, *, depth: int = 0) -> None:
    """Warn from within ``fit``, or `depth` calls below it."""
    warnings.warn(message, category, stacklevel=4 + depth)


def warn_unconverged(estimator: Any) -> None:
    """Say that `max_iter` ran out before `tol` was met."""
    message = (
        f"{type(estimator).__name__} did not reach tol={estimator.tol} "
        f"within max_iter={estimator.max_iter} iterations: raise either"
    )
    warn(message, ConvergenceWarning, depth=1)


def require_refit(estimator: Any, attribute: str) -> None:
    """Refuse to answer what a model that was stored by an earlier release holds no data for."""
    if attribute not in vars(estimator):
        raise ValueError(
            f"this {type(estimator).__name__} was fitted by an earlier release, "
            "which did not keep what this method needs: fit it again"
        )
