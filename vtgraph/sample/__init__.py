"""A short narrated video, made by scripts/make_sample.py."""

from pathlib import Path

VIDEO = Path(__file__).with_name("harbour.mp4")
QUERIES = ("when do most visitors arrive", "a red car on a road", "error E42")
