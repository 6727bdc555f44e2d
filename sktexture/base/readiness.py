"""Asking a model's steps, before any work, whether they have what they need."""

from typing import Any

from sktexture.base.transformer import PerImageTransformer
from sktexture.base.wrappers import walk


def check_ready(model: Any) -> None:
    """Raise if a step lacks a library or a file that it needs."""
    for part, _ in walk(model):
        if isinstance(part, PerImageTransformer):
            part.check_ready()
