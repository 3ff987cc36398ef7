"""All that we take from scikit-learn's private modules, so that a move there is one edit here."""

from sklearn.utils._param_validation import HasMethods, Interval, StrOptions, validate_params

__all__ = ["HasMethods", "Interval", "StrOptions", "validate_params"]
