"""A plugin of pytest, which leaves each small model that a test opens from bytes in the folder
PLAIT_SEEDS, for the fuzz targets to start from."""

import hashlib
import os
from pathlib import Path

import pytest

import plait

MAX_SEED = 16 << 10


@pytest.fixture(autouse=True)
def sow(monkeypatch):
    opened = plait.InferenceSession.__init__

    def record(session, model, *arguments, **named):
        opened(session, model, *arguments, **named)
        if isinstance(model, bytes) and len(model) <= MAX_SEED:
            Path(os.environ["PLAIT_SEEDS"], hashlib.sha256(model).hexdigest()).write_bytes(model)

    monkeypatch.setattr(plait.InferenceSession, "__init__", record)
