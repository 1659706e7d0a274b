import os

import pytest


@pytest.fixture(autouse=True)
def library(monkeypatch):
    """The path of libtensorflow. Only the ops that flexlite lacks go there, by default."""
    monkeypatch.delenv("FLEXLITE_TENSORFLOW_OPS", raising=False)
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "3")
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")  # Its kernels abort on some bad shapes.
    path = os.environ.get("FLEXLITE_TENSORFLOW", "")
    assert os.path.isfile(path), "set FLEXLITE_TENSORFLOW, or run `make test-tensorflow`"
    return path


@pytest.fixture
def all_ops(monkeypatch):
    monkeypatch.setenv("FLEXLITE_TENSORFLOW_OPS", "all")
