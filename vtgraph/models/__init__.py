"""A small protocol for each role that a model plays, and the models that fill them."""

import os

# ONNX Runtime, which runs several of the models, reports usage to its maker unless this is set
# before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# OpenCV's idle threads would otherwise spin, on the cores that PyTorch and ONNX Runtime need next.
os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER", "0")
os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_MAIN", "0")
