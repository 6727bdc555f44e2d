"""What the page shows of a signature."""

from functools import partial
from typing import Any

from sktexture.base.columns import CLINICAL_PREFIX, is_named_clinical
from sktexture.base.wrappers import deciding_step
from sktexture.evaluation.formula import INTERCEPT, signature_terms
from sktexture.evaluation.nomogram import clinical_encoder
from sktexture.evaluation.results import Comparison, Evaluation
from sktexture.inspection.signatures import ADJUSTED
from sktexture.plots.nomogram import nomogram_size, plot_nomogram
from sktexture.report.figures import picture


def first_signature(comparison: Comparison) -> Evaluation | None:
    """Return the first model that is a signature, whether it leads the report or not."""
    return next((r for r in comparison.results.values() if r.signature_inputs is not None), None)


def signature_part(result: Evaluation) -> dict[str, Any]:
    """Return the formula, how often its features were chosen, and the nomogram."""
    terms, encoder = signature_terms(result), clinical_encoder(result.estimator)
    numbers = encoder.numbers_ if encoder else {}
    step, shares = deciding_step(result.estimator), result.selection_frequency
    shares = {} if shares is None else shares.rename(str).to_dict()
    return {
        "result": result,
        "terms": terms.drop(index=INTERCEPT),
        "encoded": [name for name in terms.index if encoder and is_named_clinical(name)],
        "intercept": terms.loc[INTERCEPT],
        "columns": [name for name in terms if name.startswith("coefficient")],
        "shares": {name: shares.get(name.removeprefix(ADJUSTED), 0) for name in terms.index},
        "standardised": {
            name: learned
            for name, learned in numbers.items()
            if CLINICAL_PREFIX + name in terms.index
        },
        "is_adjusted": any(name.startswith(ADJUSTED) for name in terms.index),
        "log_baseline": getattr(step, "log_baseline_", None),
        "horizon": getattr(step, "horizon", None),
        "nomogram": "coefficient" in terms
        and picture(partial(plot_nomogram, result), nomogram_size(result)),
    }
