"""What scikit-learn's estimators keep of single training cases."""

from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.isotonic import IsotonicRegression
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KernelDensity
from sklearn.preprocessing import QuantileTransformer

# A result for each training case. Predicting needs none of them, so they are not stored.
PER_CASE_RESULTS = (
    "cv_results_",
    "labels_",
    "oob_decision_function_",
    "oob_prediction_",
    "x_scores_",
    "y_scores_",
)
_ROWS = (
    "support_vectors_",
    "X_train_",
    "X_fit_",
    "X_",
    "n_samples_fit_",
    "embedding_",
    "unique_times_",
)
_OTHERS = (IsotonicRegression, KernelDensity, KNNImputer, Nystroem, QuantileTransformer)


def holds_cases(step: Any) -> bool:
    """Whether a fitted step predicts from the values of single training cases."""
    state = getattr(step, "__dict__", {})
    if any(np.size(state.get(name, ())) for name in _ROWS):
        return True
    return isinstance(step, _OTHERS) and any(name.endswith("_") for name in state)
