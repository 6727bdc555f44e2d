"""Image steps: transformers that turn images into images."""
