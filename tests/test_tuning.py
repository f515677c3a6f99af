import os

from uci_har import tuning

M_TRIM_THRESHOLD = -1  # from malloc.h


def test_freed_memory_is_kept_for_recordings_but_not_for_training(monkeypatch):
    options = {}
    monkeypatch.setattr(tuning, "_tell_malloc", options.__setitem__)
    monkeypatch.setattr(tuning, "is_tuned", False)
    monkeypatch.setattr(os, "environ", {"JAX_COMPILATION_CACHE_DIR": "the user's"})
    tuning.tune_process()
    assert options == {}
    tuning.tune_for_recordings()
    assert M_TRIM_THRESHOLD in options
