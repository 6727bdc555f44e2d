"""All that the page says, or draws, differently for each kind of outcome."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from sktexture.evaluation.results import Performance
from sktexture.plots.predictions import plot_decision_curve, plot_kaplan_meier, plot_predicted
from sktexture.plots.results import plot_calibration, plot_confusion_matrix, plot_roc

Plots = dict[str, Callable[..., Any]]


class Wording(NamedTuple):
    """The words and plots of one kind of outcome. A text that is empty is left out."""

    plots: Callable[[Mapping[str, Performance], Performance], Plots]  # of all models, and the first
    metric: str
    control: str
    higher: str = ""  # what a high score speaks for, if not for a class
    stratum: str = "outcome"
    pooling: str = ""
    proportions: str = ""
    repeats: str = "The plot shows the first repeat."
    risk_groups: bool = False
    further: str = "Calibration"
    worst: str = "Worst-predicted"
    flawless: str = "No case was predicted wrongly."


def _of_classes(models: Mapping[str, Performance], first: Performance) -> Plots:
    of_first: Plots = {"Confusion matrix": plot_confusion_matrix}
    if first.calibration is not None:
        of_first |= {"Calibration": plot_calibration, "Decision curve": plot_decision_curve}
    return {"ROC curves": partial(plot_roc, models)} | {
        caption: partial(plot, first) for caption, plot in of_first.items()
    }


WORDING = {
    "classes": Wording(
        _of_classes,
        metric="The AUC and the ROC curves compare cases only within a fold; the other metrics "
        "count all out-of-fold predictions.",
        control="logistic regression with equal class weights",
        stratum="class",
        pooling=", and their classes put to a vote",
        proportions=", and those of proportions reach at least as far as Wilson's interval for a "
        "perfect result",
        repeats="The confusion matrix counts every repeat.",
        further="Predictive values and calibration",
        worst="Worst-classified",
        flawless="No case was misclassified.",
    ),
    "value": Wording(
        lambda _, first: {"Observed against predicted": partial(plot_predicted, first)},
        metric="R² is the share that the model removes of the squared error of guessing the mean "
        "of the other folds.",
        control="ridge regression",
        higher="a higher value",
    ),
    "survival": Wording(
        lambda _, first: {"Kaplan-Meier curves": partial(plot_kaplan_meier, first)},
        metric="The C-index compares cases only within a fold.",
        control="ridge Cox regression",
        higher="a higher risk",
        risk_groups=True,
    ),
}
