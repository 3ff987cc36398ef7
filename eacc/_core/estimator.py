"""What all the estimators share: validation of X, all-or-nothing updates and the stored format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eacc._core.constraints.given import Constraints
from eacc._core.inputs.features import read_features
from eacc._core.notices import warn
from eacc._core.types import DataLike, Features, LabelsLike

# Raise this whenever the stored attributes of any estimator change, and migrate the older formats
# in `Clusterer.__setstate__`.
FORMAT = 1


class Clusterer(ClusterMixin, BaseEstimator):
    """Base of the estimators.

    Fitted attributes hold only arrays and plain values, and are replaced, never changed in place.
    Anything else, and anything large that can be rebuilt from them, goes in the dictionary
    ``_cache``, which is not pickled.
    """

    _cache: dict[str, Any]
    _needs_fit: ClassVar[tuple[str, ...]] = ()  # the parameters that `recluster` cannot honour

    def fit_predict(self, X: DataLike, y: LabelsLike = None, **constraints: Any) -> np.ndarray:
        """Call `fit` with the same arguments, and return ``labels_``."""
        return self.fit(X, y, **constraints).labels_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_cache"}
        return state | {"_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["_format"] > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {state['_format']}, and this "
                f"release reads formats up to {FORMAT}. Upgrade eacc-cnbc."
            )
        self.__dict__.update(state, _cache={})
        del self._format

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put every attribute back if the block fails or is interrupted."""
        before = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _start_fit(self) -> None:
        self._validate_params()
        self._cache = {}
        self._fitted_with = self._settings()

    def _start_recluster(self) -> None:
        check_is_fitted(self)
        self._validate_params()
        now = self._settings()
        if changed := [name for name, value in self._fitted_with.items() if now[name] != value]:
            warn(f"recluster ignores the change to {' and '.join(changed)}; call fit to apply it.")

    def _settings(self) -> dict[str, Any]:
        """The parameters in ``_needs_fit`` as plain values, with None for any object."""

        def plain(value: Any) -> Any:
            if isinstance(value, list | tuple | np.ndarray):
                return [plain(item) for item in value]
            return np.asarray(value).item() if np.isscalar(value) else None

        return {name: plain(getattr(self, name)) for name in self._needs_fit}

    def _check_features(self, X: DataLike, *, reset: bool, **options: bool) -> Features:
        """Call `read_features`, and record or check the columns. A fit gets a private copy."""
        name = type(self).__name__
        features = read_features(X, name, copy=reset, min_rows=2 if reset else 1, **options)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return features


def warn_if_y_is_partial(y: LabelsLike, constraints: Constraints) -> None:
    """Catch known labels passed as ``y``, which is ignored."""
    if y is None or constraints:
        return
    if not {"-1", "-1.0"}.isdisjoint(map(str, np.asarray(y, dtype=object).ravel())):
        warn(
            "y is ignored, but it holds -1 as if some labels were unknown. "
            "To use known labels, pass them as partial_labels=."
        )


def warn_if_too_many_classes(constraints: Constraints, n_clusters: int) -> None:
    if (n_classes := len(constraints.class_names)) > n_clusters:
        warn(f"partial_labels has {n_classes} classes, more than n_clusters={n_clusters}.")
