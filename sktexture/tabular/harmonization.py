"""Removing the differences between sites from a table of features."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.categories import in_one_spelling, spelled_like
from sktexture.base.columns import clinical_mask, in_pandas
from sktexture.base.declaring import declare, learned
from sktexture.base.extraction import numbered
from sktexture.exceptions import StudyError, StudyWarning, UnadjustedSitesWarning
from sktexture.execution.recording import warn
from sktexture.image import Array
from sktexture.kernels.statistics.comparisons import anova
from sktexture.tabular.normal_scores import NormalScores

_FEWEST_CASES = 3  # from which a site's mean and spread are estimated
_TIED_SHARE, _FEWEST_TIED = 0.1, 5  # of the cases, with one value of a feature
_SITES_DIFFER = 0.01  # a p-value
_ROUNDING = 1e-12  # a spread below this share of the values is none
_CONVERGED, _MOST_ROUNDS = 1e-8, 200


@declare()
class ComBat(TransformerMixin, BaseEstimator):
    r"""Give each feature the same mean and spread at every site.

    A feature :math:`x` of site :math:`s`, with the overall mean :math:`\mu` and the standard
    deviation :math:`\sigma` within sites, becomes
    :math:`\mu + (x - \mu - \sigma \gamma_s) / \delta_s`. The site's shift :math:`\gamma_s` and
    scale :math:`\delta_s` are drawn towards those of its other features, by parametric empirical
    Bayes. All are learned in `fit`, without the labels.

    Cases of a site that training did not see, or saw fewer than three times, and cases with no
    site, are not adjusted, with a warning: they count as coming from an average site. NaN
    stays NaN. Constant features, and the `clinical` columns, pass through.

    If the classes are spread unevenly over the sites, this removes true signal too.

    Parameters
    ----------
    site : str, default="site"
        The column of X that holds each case's site or scanner. It is not in the output. A table
        without it is one site, and is not changed.
    robust : bool, default=False
        The default is the published method. Where most cases have nearly one value, as in a count
        or a feature with a long tail, it moves them to a place that gives their site away to
        trees, ranks and neighbours. The ready-made pipelines therefore set this. It harmonizes and
        returns each feature's `NormalScores`, and removes each site's whole shift. A feature of
        which a tenth of the cases, and five or more, have one value is not shifted: it is set to 0
        if the sites differ in it (analysis of variance, p < 0.01).
    %(clinical)s

    Attributes
    ----------
    has_sites_ : bool
        Whether the training table had the column of sites.
    sites_ : list of str
        The sites that are adjusted.
    harmonized_ : bool array of shape (n_columns,)
        The columns of X that are neither clinical nor the site.
    shift_, scale_ : array of shape (n_sites, n_harmonized_features)
        :math:`\sigma \gamma_s` and :math:`\delta_s`.
    mean_ : array of shape (n_harmonized_features,)
    ranker_ : NormalScores or None
        That of a robust fit.
    erased_ : bool array of shape (n_harmonized_features,)
        The features that a robust fit sets to 0.

    See Also
    --------
    make_texture_pipeline : With ``harmonize=True``, it has this step.
    metrics_by_site

    References
    ----------
    Johnson, Li and Rabinovic, Adjusting batch effects in microarray expression data using empirical
    Bayes methods, Biostatistics 8 (2007) 118.

    Fortin et al., Harmonization of cortical thickness measurements across scanners and sites,
    NeuroImage 167 (2018) 104.

    Examples
    --------
    >>> X = pd.DataFrame({"contrast": [1, 2, 3, 11, 12, 13], "site": list("AAABBB")})
    >>> ComBat().fit_transform(X)["contrast"].round(1).tolist()
    [6.2, 7.0, 7.8, 6.2, 7.0, 7.8]
    """

    site: str = "site"
    _: KW_ONLY
    robust: bool = False
    clinical: Any = None
    has_sites_: bool = learned()
    sites_: list[str] = learned()
    harmonized_: Array = learned()
    shift_: Array = learned()
    scale_: Array = learned()
    mean_: Array = learned()
    ranker_: NormalScores | None = learned()
    erased_: Array = learned()

    @property
    def site_column(self) -> str:
        """The column of X in which this step needs each case's site."""
        return self.site

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each site's shift and scale.

        Parameters
        ----------
        X : DataFrame of shape (n_cases, n_features + 1)
            The features and the site.
        y : ignored

        Returns
        -------
        self
        """
        X = in_pandas(X)
        self.has_sites_ = isinstance(X, pd.DataFrame) and self.site in X
        values, sites = self._read(X, reset=True)
        if not self.has_sites_ and hasattr(self, "feature_names_in_"):
            fix = "Add the sites to X."
            warn(StudyWarning.of(f"X has no column {self.site!r}, so ComBat changes nothing.", fix))
        counts = sites.value_counts()
        self.sites_ = sorted(counts.index[counts >= _FEWEST_CASES])
        members = [(sites == site).to_numpy(bool) for site in self.sites_]
        self.ranker_, self.erased_ = None, np.zeros(values.shape[1], bool)
        tied = self.erased_.copy()
        if self.robust and self.has_sites_:
            self.ranker_ = NormalScores().set_output(transform="default").fit(values)
            tied = _is_tied(values)
            self.erased_ = tied & _sites_differ(self.ranker_.transform(values), members)
            values = self._scored(values)
        groups = [values[rows] for rows in members]
        self.mean_, self.shift_, self.scale_ = _estimate(groups, values.shape[1], self.robust)
        self.shift_[:, tied], self.scale_[:, tied] = 0, 1
        return self

    def transform(self, X: Any) -> Any:
        """Adjust each case by what `fit` learned of its site.

        Parameters
        ----------
        X : DataFrame of shape (n_cases, n_features + 1)
            The features and the site.

        Returns
        -------
        DataFrame of shape (n_cases, n_features)
            An array gives an array.
        """
        check_is_fitted(self)
        X = in_pandas(X)
        if self.has_sites_ and not (isinstance(X, pd.DataFrame) and self.site in X):
            raise StudyError(f"ComBat needs the column {self.site!r}. Give each case its site.")
        if not self.has_sites_ and isinstance(X, pd.DataFrame):
            X = X.drop(columns=self.site, errors="ignore")
        values, sites = self._read(X, reset=False)
        values = self._scored(values)
        for site, shift, scale in zip(self.sites_, self.shift_, self.scale_, strict=True):
            rows = (sites == site).to_numpy(bool)
            # Written as a change, so that a feature that is not adjusted keeps its exact values.
            values[rows] += (values[rows] - self.mean_ - shift) * (1 / scale - 1) - shift
        if len(others := sites[~sites.isin(self.sites_)]):
            warn(unadjusted_warning(set(others.fillna("not stated"))))
        if not isinstance(X, pd.DataFrame):
            return values
        adjusted = pd.DataFrame(values, X.index, X.columns[self.harmonized_])
        kept = X.loc[:, ~self.harmonized_]
        return pd.concat([adjusted, kept], axis=1)[X.columns.drop(self.site, errors="ignore")]

    def example_cells(self) -> dict[str, Any]:
        """Return a made-up site, with which a model file can check this step."""
        return {self.site: self.sites_[0]} if self.sites_ else {}

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the input's names, without the site."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return names[names != self.site]

    def erased_features(self) -> list[str]:
        """Return the names of the features that a robust fit sets to 0."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", numbered(len(self.harmonized_)))
        return names[self.harmonized_][self.erased_].tolist()

    def _scored(self, values: Array) -> Array:
        if not self.robust or self.ranker_ is None:
            return values
        scores = np.where(self.erased_, 0, self.ranker_.transform(values))
        return np.where(np.isnan(values), np.nan, scores)

    def _read(self, X: Any, reset: bool) -> tuple[Array, pd.Series]:
        """Return a copy of the features to harmonize, and the sites if there are any."""
        checks = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "copy": True}
        sites = X[self.site] if self.has_sites_ else pd.Series([], dtype=object)
        sites = in_one_spelling(sites) if reset else spelled_like(sites, self.sites_)
        if not isinstance(X, pd.DataFrame):
            values = validate_data(self, X, reset=reset, **checks)
            if reset:
                self.harmonized_ = np.ones(values.shape[1], bool)
            return values, sites
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self.harmonized_ = ~clinical_mask(self, X) & (X.columns != self.site)
        # As an array, since scikit-learn checks a frame column by column.
        values = X.loc[:, self.harmonized_].to_numpy(np.float64, na_value=np.nan)
        return check_array(values, estimator=self, **checks), sites

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def unadjusted_warning(sites: set[str]) -> UnadjustedSitesWarning:
    """Name the sites that are not adjusted. An evaluation gathers them from all its folds."""
    topic = (
        "ComBat does not adjust the cases of a site that training did not see, or saw fewer than "
        f"{_FEWEST_CASES} times."
    )
    warning = UnadjustedSitesWarning.of(topic, f"Among them are {sorted(sites)[:10]}.")
    warning.sites = sites
    return warning.naming((), topic)


def _is_tied(values: Array) -> Array:
    """Whether many cases share one value, for each column."""
    ordered, run = np.sort(values, axis=0), max(int(_TIED_SHARE * len(values)), _FEWEST_TIED)
    return (ordered[run - 1 :] == ordered[: 1 - run]).any(axis=0)


def _sites_differ(scores: Array, members: list[Array]) -> Array:
    if len(members) < 2:
        return np.zeros(scores.shape[1], bool)
    pvalues, _ = anova([scores[rows].T for rows in members])
    return pvalues < _SITES_DIFFER


def _estimate(groups: list[Array], n_features: int, keep_means: bool) -> tuple[Array, Array, Array]:
    """Return each feature's mean, and each site's shift and scale, from the sites' tables."""
    shift, scale = np.zeros((len(groups), n_features)), np.ones((len(groups), n_features))
    if len(groups) < 2:
        return np.zeros(n_features), shift, scale
    counts = np.array([(~np.isnan(group)).sum(axis=0) for group in groups])
    means = np.array([np.nansum(group, axis=0) for group in groups]) / counts.clip(1)
    squares = np.array([np.nansum((g - m) ** 2, 0) for g, m in zip(groups, means, strict=True)])
    known = counts >= _FEWEST_CASES
    known &= known.sum(axis=0) >= 2  # a feature that one site alone has differs from no other
    total = (counts * known).sum(axis=0).clip(1)
    mean = (counts * known * means).sum(axis=0) / total
    spread = np.sqrt((squares * known).sum(axis=0) / total)
    noise = _ROUNDING * abs(means).max(axis=0)
    for site, is_known in enumerate(known):
        offset = means[site] - mean
        shift[site] = np.where(is_known & (abs(offset) > noise), offset, 0)
        varies = is_known & (spread > noise)
        unit = spread[varies]
        standardised = offset[varies] / unit, squares[site, varies] / unit**2
        gamma, variance = _shrink(*standardised, counts[site, varies], keep_means)
        shift[site, varies], scale[site, varies] = gamma * unit, np.sqrt(variance)
    return mean, shift, scale


def _shrink(means: Array, squares: Array, counts: Array, keep_means: bool) -> tuple[Array, Array]:
    """Draw one site's standardised means and variances towards those of all its features."""
    variances = np.where(squares > _ROUNDING**2, squares / (counts - 1), 1.0)
    if len(means) < 2 or variances.var() < _ROUNDING:  # no spread to take a prior from
        return means, variances
    # A normal prior for the means and an inverse gamma one for the variances, by their moments.
    prior_mean, prior_variance = means.mean(), means.var(ddof=1)
    shape = 2 + variances.mean() ** 2 / variances.var(ddof=1)
    rate = variances.mean() * (shape - 1)
    weights = counts * prior_variance
    for _ in range(_MOST_ROUNDS):
        pull = 0 if keep_means else variances / (weights + variances)
        shrunk = means + pull * (prior_mean - means)
        residual = squares + counts * (means - shrunk) ** 2
        before, variances = variances, (rate + residual / 2) / (counts / 2 + shape - 1)
        if np.allclose(variances, before, rtol=_CONVERGED, atol=0):
            break
    return shrunk, variances
