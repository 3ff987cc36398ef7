"""What all the estimators share: validation of X, all-or-nothing updates and the stored format."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eacc._core.constraints.given import Constraints
from eacc._core.inputs.columns import Columns
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.distances import looks_like_distances
from eacc._core.inputs.labels import UNKNOWN_TEXT
from eacc._core.inputs.order import aligned
from eacc._core.notices import warn
from eacc._core.types import DataLike, Features, Floats, LabelsLike

# Raise this whenever the stored attributes of any estimator change, and migrate the older formats
# in `_migrate`.
FORMAT = 3


class Clusterer(ClusterMixin, BaseEstimator):
    """Base of the estimators.

    Fitted attributes hold only arrays and plain values, and are replaced, never changed in place.
    Anything else, and anything large that can be rebuilt from them, goes in the dictionary
    ``_cache``, which is not pickled.
    """

    _cache: dict[str, Any]
    _data: Dataset  # stored as plain values
    _needs_fit: ClassVar[tuple[str, ...]] = ()  # the parameters that `recluster` cannot honour

    def fit_predict(self, X: DataLike, y: LabelsLike = None, **constraints: Any) -> np.ndarray:
        """Call `fit` with the same arguments, and return ``labels_``."""
        return self.fit(X, y, **constraints).labels_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_cache"}
        if "_data" in state:
            state["_data"] = state["_data"].state()
        if "_metadata_request" in state:  # an object of scikit-learn's private modules
            state["_fit_request"] = dict(state.pop("_metadata_request").fit.requests)
        return state | {"_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["_format"] > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {state['_format']}, and this "
                f"release reads formats up to {FORMAT}. Upgrade eacc-cnbc."
            )
        state = dict(state)
        if "_data" in state:
            state["_data"] = Dataset.from_state(state["_data"])
        self.__dict__.update(
            self._migrate(state) if state["_format"] < FORMAT else state, _cache={}
        )
        del self._format
        if requests := self.__dict__.pop("_fit_request", None):
            with config_context(enable_metadata_routing=True):
                self.set_fit_request(**requests)

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        """Bring a state of an older ``_format`` up to date. Subclasses add their fitted attributes.

        A new parameter gets its default, which therefore must mean what the older release did.
        """
        for name, parameter in inspect.signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
        if stored := state.get("_fitted_with"):
            # Format 1 recorded every estimator among the parameters as None.
            state["_fitted_with"] = stored | {
                name: _plain(state[name])
                for name in self._needs_fit
                if name not in stored or stored[name] == _plain(state[name], nested=False)
            }
        return state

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

    def _read_fit(self, X: DataLike, sample_weight: DataLike = None, **options: Any) -> Dataset:
        """`Dataset.read` for a fit. It records the columns as scikit-learn expects."""
        name = type(self).__name__
        data = Dataset.read(X, name, sample_weight=sample_weight, min_rows=2, **options)
        validate_data(self, X if _is_frame(X) else data.X, skip_check_array=True)
        return data

    def _read_new(self, X: DataLike, **options: Any) -> Dataset:
        """`Dataset.read` for new rows, like those of ``_data``."""
        check_is_fitted(self)
        self._data.require_unchanged()
        columns = self._data.columns
        X = columns.arrange(X)
        if _is_frame(X):  # wrong names explain more than wrong values
            validate_data(self, X, reset=False, skip_check_array=True)
        new = Dataset.read(X, type(self).__name__, like=columns, copy=False, **options)
        if not _is_frame(X):
            validate_data(self, new.X, reset=False, skip_check_array=True)
        return new

    def _aligned(self, **per_row: LabelsLike) -> list[LabelsLike]:
        """Arguments with one value for each row, in the order of the fitted rows."""
        return [aligned(values, self._data.index, name) for name, values in per_row.items()]

    def _parameter(self, name: str) -> Any:
        """Its value, as a Python number if it is one of NumPy's, whose small types overflow."""
        value = getattr(self, name)
        return value.item() if isinstance(value, np.generic) else value

    def _settings(self) -> dict[str, Any]:
        return {name: _plain(getattr(self, name)) for name in self._needs_fit}


def older_dataset(state: dict[str, Any], X: Features, weights: Floats | None = None) -> Dataset:
    """The rows of a model of format 1 or 2, which held a category as a block of 0 and 1."""
    count, is_table = state["n_features_in_"], "_columns" in state
    categories = state.pop("_columns", {}).get("categories", {})
    if categories:
        widths = [max(len(categories.get(column, ())), 1) for column in range(count)]
        blocks = np.split(X, np.cumsum(widths)[:-1], axis=1)
        for column in categories:
            blocks[column] = blocks[column] @ np.arange(widths[column])[:, None]
        X = np.hstack(blocks)
    names = list(state["feature_names_in_"]) if "feature_names_in_" in state else None
    # Dates alone kept their own unit, which their size shows. Beside other columns it was seconds.
    size = np.fmax.reduce(abs(X[:1000])).min() if isinstance(X, np.ndarray) else 0
    units = [ticks for ticks in (1.0, 1e3, 1e6, 1e9) if size >= 1e8 * ticks]
    ticks = max(units, default=1.0 if is_table else None)
    return Dataset(X, weights, Columns(count, names, categories, ticks=ticks))


def warn_if_distances(X: Features) -> None:
    if isinstance(X, np.ndarray) and len(X) > 3 and looks_like_distances(X):
        warn(
            "X is square and symmetric with a zero diagonal, but is being read as features. If it "
            "holds distances, give it to NBC, CNBC or eacc.linkage with metric='precomputed'."
        )


def _is_frame(X: DataLike) -> bool:
    return hasattr(X, "columns") and not isinstance(X, Dataset)


def _plain(value: Any, nested: bool = True) -> Any:
    """A parameter as plain values that can be compared, with None for any other object."""
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item, nested) for item in value]
    if nested and isinstance(value, BaseEstimator):
        parameters = value.get_params(deep=False).items()
        return {type(value).__name__: {name: _plain(item) for name, item in parameters}}
    return np.asarray(value).item() if np.isscalar(value) and value == value else None


def warn_if_y_is_partial(y: LabelsLike, constraints: Constraints | None) -> None:
    """Catch known labels passed as ``y``, which is ignored. NBC has None for ``constraints``."""
    if y is None or constraints:
        return
    values = np.asarray(y, dtype=object).ravel()
    if unknown := UNKNOWN_TEXT.intersection(map(str, values)):
        taker = " to CNBC" if constraints is None else ""
        warn(
            f"y is ignored, but it holds {min(unknown) or 'blanks'} as if labels were unknown. "
            f"To use known labels, pass them{taker} as partial_labels=."
        )


def warn_if_too_many_classes(constraints: Constraints, n_clusters: int) -> None:
    if (n_classes := len(constraints.class_names)) > n_clusters:
        warn(f"partial_labels has {n_classes} classes, more than n_clusters={n_clusters}.")
