"""Running a network, and pooling its layers over an ROI."""

import inspect
import threading
from functools import lru_cache
from typing import Any

import numpy as np
import xxhash

from sktexture.exceptions import ModelFileError
from sktexture.features.network.weights import Weights, find_weights
from sktexture.image import Array

_N_LAYERS, _COARSEST = 4, 16  # the latter in pixels per cell; later layers see objects, not texture
_LEAST_SIDE = 32
_LOADING = threading.Lock()


class Network:
    """Four middle layers of a pretrained network."""

    def __init__(self, weights: Weights, device: str) -> None:
        import timm
        import torch

        name, arguments = weights.architecture, dict(weights.arguments)
        with torch.random.fork_rng([]):  # building draws weights, which must not move a user's seed
            with torch.device("meta"):
                plan = timm.create_model(name, **arguments)
            if is_free := "dynamic_img_size" in inspect.signature(type(plan)).parameters:
                arguments["dynamic_img_size"] = True
            self.module = timm.create_model(
                name,
                pretrained=True,
                pretrained_cfg_overlay=weights.described | {"file": str(weights.file)},
                features_only=True,
                out_indices=_middle_layers([one["reduction"] for one in plan.feature_info]),
                **arguments,
            )
        self.module.eval().to(device)
        described = self.module.pretrained_cfg
        self.device, self.sha256 = device, weights.sha256()
        self.widths: list[int] = self.module.feature_info.channels()
        self._step: int = max(self.module.feature_info.reduction())
        is_fixed = described.get("fixed_input_size") and not is_free
        self._only_size = tuple(described["input_size"][1:]) if is_fixed else None
        self._mean, self._std = (torch.tensor(described[k])[:, None, None] for k in ("mean", "std"))
        self._last: tuple[object, list[Any]] = (None, [])

    def pooled(self, pictures: Array, rois: Array, zoom: Array, n_threads: int) -> Array:
        """Return each layer's means, then its standard deviations, over a batch's ROIs."""
        import torch
        from torch.nn.functional import adaptive_avg_pool2d

        cells = np.round(np.multiply(rois.shape[1:], zoom).clip(_LEAST_SIDE) / self._step)
        size = self._only_size or tuple((cells.clip(1) * self._step).astype(int).tolist())
        usual, found = torch.get_num_threads(), []
        torch.set_num_threads(n_threads)
        try:
            with torch.inference_mode():
                inside = torch.tensor(rois, dtype=torch.float64)[:, None]
                for layer in self._layers(pictures, size):
                    shares = adaptive_avg_pool2d(inside, layer.shape[2:])
                    shares /= shares.sum()
                    mean = (layer * shares).sum((0, 2, 3))
                    variance = ((layer - mean[:, None, None]) ** 2 * shares).sum((0, 2, 3))
                    found += [mean, variance.sqrt()]
                return np.asarray(torch.cat(found).numpy())
        finally:
            torch.set_num_threads(usual)

    def _layers(self, pictures: Array, size: tuple[int, ...]) -> list[Any]:
        import torch
        from torch.nn.functional import interpolate

        # An evidence map asks for one picture many times, with other ROIs.
        key = (xxhash.xxh3_128_digest(pictures.tobytes()), pictures.shape, size)
        if (last := self._last)[0] == key:
            return last[1]
        batch = interpolate(torch.tensor(pictures), size, mode="bilinear", antialias=True)
        layers = self.module(((batch - self._mean) / self._std).to(self.device))
        if str(getattr(self.module, "output_fmt", "")).endswith("NHWC"):
            layers = [layer.permute(0, 3, 1, 2) for layer in layers]
        self._last = last = (key, [layer.cpu() for layer in layers])
        return last[1]


def _middle_layers(reductions: list[int]) -> list[int]:
    """Return evenly spaced blocks of a transformer, or else the first stages."""
    if len(set(reductions)) == 1:
        return sorted(
            {max(len(reductions) * k // _N_LAYERS - 1, 0) for k in range(1, _N_LAYERS + 1)}
        )
    return [k for k, step in enumerate(reductions) if step <= _COARSEST][:_N_LAYERS]


def load_network(model: str, device: str | None) -> Network:
    """Return a network, which is built once for as long as its file stays the same."""
    with _LOADING:
        weights = find_weights(model)
        import torch

        status = weights.file.stat()
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        return _built(model, device, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=2)
def _built(model: str, device: str, status: tuple[int, ...]) -> Network:
    weights = find_weights(model)
    try:
        return Network(weights, device)
    except Exception as error:  # timm, torch and safetensors each have their own
        raise ModelFileError(
            f"The network {model!r} cannot be run on {device!r}: {str(error)[:300]}. Check the "
            "device and the weights, or choose another network."
        ) from error
