"""The stages by which a video is indexed. `pipeline/runner.py` lists them in order."""
