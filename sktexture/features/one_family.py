"""The bases of the extractors that compute one family."""

from typing import Any

from sktexture.features.ibsi import IBSIExtractor


class OneFamilyExtractor(IBSIExtractor):
    """An `IBSIExtractor` whose parameters are only those that its family uses."""

    aggregation: str | None = None
    bin_width: float | None = None
    ivh_levels: int | None = None
    ivh_bin_width: float | None = None
    ivh_range: tuple[float, float] | None = None
    levels, intensity_range = 32, "roi"

    def __init__(
        self, *, n_jobs: int | None = None, memory: Any = None, verbose: bool = False
    ) -> None:
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose


class TextureExtractor(OneFamilyExtractor):
    """The extractor of a family that bins intensities and looks at neighbours."""

    def __init__(
        self,
        *,
        aggregation: str | None = None,
        levels: int = 32,
        bin_width: float | None = None,
        intensity_range: Any = "roi",
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(n_jobs=n_jobs, memory=memory, verbose=verbose)
        self.aggregation = aggregation
        self.levels = levels
        self.bin_width = bin_width
        self.intensity_range = intensity_range
