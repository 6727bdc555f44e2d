"""From drawn outlines to masks."""
