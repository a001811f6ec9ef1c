"""Keeping a library right: verify, detect, repair, correct and supplement."""
