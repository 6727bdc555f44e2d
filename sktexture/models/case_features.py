"""One table of features from a case's images and clinical columns."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import partial, reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from sktexture.base.case_transformer import CaseTransformer, GivesFeatures, is_joint_extractor
from sktexture.base.columns import CLINICAL_PREFIX
from sktexture.base.declaring import declare, learned, tags_of
from sktexture.base.extractor import Extractor, Feature, feature_table
from sktexture.base.inputs import CaseFrame
from sktexture.exceptions import StudyError
from sktexture.features.histogram import HistogramStats
from sktexture.features.titles import CLINICAL
from sktexture.image import Array, Image
from sktexture.tabular.columns import ColumnEncoder


@declare()
class CaseFeatures(CaseTransformer):
    """Compute the features of each of a case's images, and add its clinical columns.

    Each column of images gets its own fitted copy of the extractor, and each image is read once.
    A missing image gives NaN. With several such columns, names start with ``<column>__``.

    All other columns are clinical, and their names start with ``clinical__``. Numbers are
    standardised, with the training median in their gaps. Each category, and each column's gaps,
    become a column of 0 and 1 if three training cases have them. A column that is empty or
    constant in training is left out.

    Parameters
    ----------
    extractor : Extractor, or list of Extractor or of (name, Extractor), optional
        By default `HistogramStats`. A name opens its extractor to `set_params`, as in
        ``glcm__levels``. A `HabitatExtractor` among them takes all of a case's images together.
    passthrough : sequence of str, default=()
        Columns that are handed on as they are, such as the site for `ComBat`.
    delta : pair of str, optional
        Two columns of images. Each feature that both have is also given as the second's value less
        the first's, named ``delta__<feature>``.
    %(running)s

    Attributes
    ----------
    extractors_ : dict of list of Extractor
        The fitted extractors of each column of images ("image" if X has no names).
    joint_ : list of transformer
        The fitted extractors that take all of a case's images together.
    encoder_ : transformer or None
        What was learned of the clinical columns.
    layout_ : dict of list
        The names of all ``columns``, of those with ``images``, and of the ``empty`` ones.

    See Also
    --------
    ImageSettler : The step before, which takes the same X.

    Examples
    --------
    >>> from sktexture import Image
    >>> dark, bright = Image([[1, 3]]), Image([[7, 9]])
    >>> X = pd.DataFrame({"t1": [dark, bright], "t2": [bright, None], "age": [50, 70]})
    >>> CaseFeatures(HistogramStats("mean")).fit_transform(X)
       t1__hist_mean  t2__hist_mean  clinical__age
    0            2.0            8.0           -1.0
    1            8.0            NaN            1.0
    """

    extractor: Any = None
    _: KW_ONLY
    passthrough: Sequence[str] = ()
    delta: Sequence[str] | None = None
    extractors_: dict[Any, list[Extractor]] = learned()
    encoder_: ColumnEncoder | None = learned()
    joint_: Sequence[GivesFeatures] = learned(default=())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, with those of each named extractor if `deep`."""
        params = super().get_params(deep)
        for name, part in self._named().items() if deep else ():
            params[name] = part
            params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. The name of an extractor replaces it."""
        self.extractor = params.pop("extractor", self.extractor)
        if params.keys() & self._named().keys():
            self.extractor = [
                (item[0], params.pop(*item)) if isinstance(item, tuple) else item
                for item in self.extractor
            ]
        return super().set_params(**params)

    def check_params(self) -> None:
        parts = self._parts()
        if not parts or not all(map(is_extractor, parts)):
            raise ValueError(
                f"extractor must be an Extractor or a list of them, not {self.extractor!r}. "
                "Wrap a function in FunctionExtractor."
            )

    def reach(self, image: Image) -> Array:
        """Return how many pixels beyond the ROI, in all or per axis, the features draw on."""
        return reduce(np.maximum, (np.asarray(part.reach(image)) for part in self._parts()))

    def reach_of_fit(self, image: Image) -> Array:
        """Return how far beyond the ROI the parts are known to look, in `fit` and afterwards."""
        parts = self._parts()
        is_local = not any(tags_of(part).learns_from_whole for part in parts)
        return _sure_reach(parts, image) if is_local else np.array(np.inf)

    def learn_cases(self, cases: CaseFrame) -> None:
        if (
            self.delta is not None
            and not len(self.delta) == len({*self.delta} & {*cases.images}) == 2
        ):
            raise StudyError(
                f"delta must name two of the columns of images, {list(cases.images)}, not "
                f"{self.delta!r}."
            )
        parts = self._parts()
        single = [part for part in parts if isinstance(part, Extractor)]
        self.joint_ = [
            self._fit_part(part, cases.frame[list(cases.images)])
            for part in parts
            if not isinstance(part, Extractor)
        ]
        self.extractors_ = {
            name: [self._fit_part(part, list(images.values())) for part in single]
            for name, images in cases.images.items()
        }
        not_clinical = {*cases.images, *self.layout_["empty"], *self._passed()}
        clinical = cases.frame[[name for name in cases.frame if name not in not_clinical]]
        encoder = ColumnEncoder().set_output(transform="default").fit(clinical)
        is_of_use = encoder.numbers_ or encoder.gaps_ or any(encoder.categories_.values())
        self.encoder_ = encoder if is_of_use else None
        names = pd.Index(self._names())
        if names.has_duplicates:
            raise ValueError(
                f"Two features are named {names[names.duplicated()][0]!r}. Give extractors of "
                "different features, or join CaseFeatures steps in a FeatureUnion."
            )

    def transform(self, X: Any) -> Any:
        """Compute the features of each case.

        Parameters
        ----------
        X : sequence of Image, array or path, or DataFrame
            The images, or a frame such as `Study.X`.

        Returns
        -------
        DataFrame of shape (n_cases, n_features)
        """
        cases = self._read_new(X)
        blocks = []
        for name, parts in self.extractors_.items():
            width = sum(len(part.feature_names()) for part in parts)
            blocks.append(block := np.full((len(cases.frame), width), np.nan))
            rows = self.map_column(
                partial(_features_of, parts),
                name,
                cases.images[name] if parts else {},
                partial(_sure_reach, parts),
            )
            for row, values in rows.items():
                block[row] = values
        if self.delta is not None:
            before, after = self._compared()
            found = np.hstack(blocks)
            blocks.append(found[:, after] - found[:, before])
        with self._lending_settings():
            blocks += [
                np.asarray(part.transform(cases.frame[list(self.extractors_)]))
                for part in self.joint_
            ]
        if self.encoder_ is not None:
            blocks.append(self.encoder_.transform(cases.frame))
        values = np.hstack(blocks)
        if cases.table_width:
            return values
        table = pd.DataFrame(values, cases.frame.index, self._names()[: values.shape[1]])
        return table.assign(**{name: cases.frame[name].array for name in self._passed()})

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the column names."""
        self._checked_input_names(input_features)
        return np.array(self._names(), dtype=object)

    def feature_info(self) -> pd.DataFrame:
        """Say what each column measures, as `Extractor.feature_info` does."""
        check_is_fitted(self)
        tables = [part.feature_info() for parts in self.extractors_.values() for part in parts]
        if self.delta is not None:
            tables.append(pd.concat(tables).iloc[self._compared()[0]])
        tables += [part.feature_info() for part in self.joint_]
        names, passed = self._names(), self._passed()
        others = names[sum(map(len, tables)) :]
        rest = feature_table({n: Feature() if n in passed else Feature(CLINICAL) for n in others})
        return pd.concat([*tables, rest]).set_axis(pd.Index(names, name="feature"))

    def _names(self) -> list[str]:
        measured = self._measured()
        names = [f"{column}__" * (len(self.extractors_) > 1) + name for column, name in measured]
        names += [f"delta__{measured[k][1]}" for k in self._compared()[0]]
        names += [name for part in self.joint_ for name in part.feature_names()]
        clinical = () if self.encoder_ is None else self.encoder_.get_feature_names_out()
        return [*names, *(CLINICAL_PREFIX + name for name in clinical), *self._passed()]

    def _measured(self) -> list[tuple[Any, str]]:
        return [
            (column, name)
            for column, parts in self.extractors_.items()
            for part in parts
            for name in part.feature_names()
        ]

    def _compared(self) -> tuple[list[int], list[int]]:
        """Return where the features that both images of `delta` have stand, for each of them."""
        if self.delta is None:
            return [], []
        before, after = self.delta
        places = {key: k for k, key in enumerate(self._measured())}
        names = [name for column, name in places if column == before and (after, name) in places]
        return [places[before, name] for name in names], [places[after, name] for name in names]

    def _passed(self) -> list[str]:
        asked = [self.passthrough] if isinstance(self.passthrough, str) else self.passthrough
        return [name for name in asked if name in self.layout_["columns"]]

    def _items(self) -> Sequence[Any]:
        return self.extractor if isinstance(self.extractor, list) else [self.extractor]

    def _named(self) -> dict[str, Any]:
        return dict(item for item in self._items() if isinstance(item, tuple) and len(item) == 2)

    def _parts(self) -> list[Any]:
        if self.extractor is None:
            return [HistogramStats()]
        return [item[-1] if isinstance(item, tuple) else item for item in self._items()]


def is_extractor(step: object) -> bool:
    """Whether a step gives features, of each image or of a case's images together."""
    return isinstance(step, Extractor) or is_joint_extractor(step)


def _features_of(extractors: list[Extractor], image: Image) -> Array:
    return np.concatenate([extractor.transform_one(image) for extractor in extractors])


def _sure_reach(parts: list[Any], image: Image) -> Array:
    """Return the farthest reach. A user's code may read more than its `reach` says."""
    reaches = (part.reach(image) if tags_of(part).keeps_to_reach else np.inf for part in parts)
    return np.asarray(reduce(np.maximum, reaches, 0))
