"""Finding a network's weights, which are only ever read as safetensors."""

import hashlib
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from sktexture.exceptions import MissingExtraError, ModelFileError

_WEIGHTS, _CONFIG = "model.safetensors", "config.json"
_PLAIN = (bool, int, float, list)  # text could name a file, and that need not be safetensors
_FOLDER = f"a folder with timm's {_CONFIG} and {_WEIGHTS}"


class Weights(NamedTuple):
    """A file, and what timm must know to build its network."""

    file: Path
    architecture: str
    described: dict[str, Any]
    arguments: dict[str, Any]

    def sha256(self) -> str:
        """Return the file's hash."""
        with self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def find_weights(model: str) -> Weights:
    """Return those of a folder, or of one of timm's names, which are downloaded if need be."""
    if not (find_spec("torch") and find_spec("timm")):
        raise MissingExtraError(
            'A pretrained network needs torch and timm. Run: pip install "sktexture[deep]"'
        )
    if Path(model).is_dir():
        return _of_folder(Path(model))
    import timm

    try:
        described = timm.get_pretrained_cfg(model.removeprefix("timm/"))
    except RuntimeError:  # a known architecture with an unknown tag
        described = None
    if described is None or not described.hf_hub_id:
        raise ModelFileError(
            f"{model!r} is neither a name in timm.list_pretrained() nor {_FOLDER}. Give one."
        )
    name = f"{described.architecture}.{described.tag}".rstrip(".")
    return Weights(_downloaded(described.hf_hub_id), name, {}, {})


def _downloaded(repository: str) -> Path:
    import huggingface_hub as hub

    if isinstance(kept := hub.try_to_load_from_cache(repository, _WEIGHTS), str):
        return Path(kept)
    try:
        return Path(hub.hf_hub_download(repository, _WEIGHTS))
    except Exception as error:  # each version of the hub's client has its own kinds
        raise ModelFileError(
            f"The weights {repository} are not on this computer, and could not be downloaded "
            f"({type(error).__name__}). Connect once, or copy them from "
            f"huggingface.co/{repository} and give {_FOLDER}, as model= or --network."
        ) from None


def _of_folder(folder: Path) -> Weights:
    if not ((folder / _WEIGHTS).is_file() and (folder / _CONFIG).is_file()):
        raise ModelFileError(
            f"{folder} is not {_FOLDER}. Other formats can run code, and are not read: save the "
            "network with timm.models.save_for_hf(model, folder, safe_serialization=True)."
        )
    try:
        config = json.loads((folder / _CONFIG).read_bytes())
        name, given = str(config["architecture"]), config.get("pretrained_cfg", config)
        arguments = {k: v for k, v in config.get("model_args", {}).items() if isinstance(v, _PLAIN)}
        kept = {k: given[k] for k in ("mean", "std", "input_size", "num_classes") if k in given}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ModelFileError(f"{folder / _CONFIG} is not timm's. Copy it again.") from None
    import timm

    if not timm.is_model(name) or not name.isidentifier():
        raise ModelFileError(f"timm has no architecture {name!r}. Upgrade timm.")
    return Weights(folder / _WEIGHTS, name, kept, arguments)
