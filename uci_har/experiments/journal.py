"""The finished runs of sweeps that are still under way, one small file each, in the cache."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress

from uci_har.errors import HarError
from uci_har.experiments.runs import Run
from uci_har.storage import cache_folder, replacing

log = logging.getLogger(__name__)


class Journal:
    def __init__(self) -> None:
        self._folder = cache_folder() / "runs"
        self._writable = True

    def read(self, keys: Iterable[str]) -> dict[str, Run]:
        runs = {}
        for key in keys:
            with suppress(OSError, ValueError, KeyError, TypeError):  # absent or damaged: run it
                runs[key] = Run.from_dict(json.loads((self._folder / key).read_bytes()))
        if runs:
            log.info("Resuming: %d runs had already finished.", len(runs))
        return runs

    def record(self, key: str, run: Run) -> None:
        try:
            if self._writable:
                with replacing(self._folder / key) as scratch:
                    scratch.write_text(json.dumps(run.to_dict()))
        except HarError as error:
            self._writable = False
            log.warning("If interrupted, this sweep will start again: %s", error)

    def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            with suppress(OSError):
                (self._folder / key).unlink()
