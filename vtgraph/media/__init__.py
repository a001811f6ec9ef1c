"""Reading video, audio and subtitle files."""
