"""The recordings of a study, one at a time, each with its person. A bad file stops no other."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePath

from uci_har.data.demo_day import is_demo, simulated_recording
from uci_har.errors import HarError
from uci_har.sensors.files import Member, bundles, members, name_unused
from uci_har.sensors.hints import Hints
from uci_har.sensors.many import Reading, read_each
from uci_har.sensors.recording import Recording

log = logging.getLogger(__name__)


class Participants:
    """Files and folders are listed at once, and read only as their recordings are asked for.

    With several `processes`, the main module must be one that they can import.
    """

    def __init__(self, sources: Sequence[str | Path], hints: Hints, processes: int = 1) -> None:
        self.errors: list[str] = []
        self.other_tables: list[str] = []  # that were read, and are no recording
        self.files: list[Member] = []
        self._hints, self._processes = hints, processes
        self._has_demo = any(map(is_demo, sources))
        self._paths: list[Path] = []
        for path in dict.fromkeys(Path(s).expanduser() for s in sources if not is_demo(s)):
            try:
                self.files += _recording_files(path)
                self._paths.append(path)
            except HarError as error:
                self.report(error)
        self.bundles = bundles(self.files)

    def recordings(self) -> Iterator[Recording]:
        if self._has_demo:
            yield simulated_recording()
        name_unused(self.files, self.bundles)
        if not self.bundles:
            return
        study = Path(os.path.commonpath([_absolute(path) for path in self._paths]))
        with closing(read_each(self.bundles, self._hints, self._processes)) as readings:
            for bundle in self.bundles:
                folder = _folder_in(study, _absolute(bundle.path))
                if (reading := next(readings)) == []:
                    self.other_tables.append(str(bundle.path))
                yield from self._with_people(reading, folder)
                del reading  # so that a long one is gone before the next is read

    def _with_people(self, reading: Reading, folder: str | None) -> list[Recording]:
        if isinstance(reading, HarError):
            self.report(reading)
            return []
        return [replace(one, person=one.person or folder) for one in reading]

    def report(self, error: HarError) -> None:
        log.error("uci-har: %s", error)
        self.errors.append(str(error))


def _recording_files(path: Path) -> list[Member]:
    if not bundles(files := members(path)):
        name_unused(files, [])
        raise HarError(f"{path} holds no CSV file or workbook with a recording.")
    return files


def _folder_in(study: Path, recording: Path) -> str | None:
    """The name of the folder, directly in the study's, that is the recording or holds it."""
    if study not in recording.parents:
        return None
    outermost, *deeper = recording.relative_to(study).parts
    return outermost if deeper or recording.is_dir() else None


def _absolute(path: PurePath) -> Path:
    """Links are not followed: a participant's folder may be one."""
    return Path(os.path.normpath(Path(path).absolute()))
