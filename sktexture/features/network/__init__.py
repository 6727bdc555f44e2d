"""Texture as the middle layers of a pretrained network see it."""
