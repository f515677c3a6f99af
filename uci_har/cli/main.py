"""The entry point: parse, run one command, and turn failures into an exit status."""

import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence

from uci_har.cli.arguments import parse
from uci_har.cli.terminal import PrintableFormatter, escape_what_cannot_be_encoded, printable
from uci_har.errors import HarError
from uci_har.storage import remove_scratch_files
from uci_har.tuning import tune_for_recordings, tune_process

SIGNALLED, INTERRUPTED, BROKEN_PIPE = 128, 130, 141
"""Exit statuses: 128 plus the signal, as shells report them."""
ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
"""From `kill`, and from a terminal that is closed."""


def run_process() -> None:
    """What `uci-har` runs. Unlike `main`, it has the process to itself."""
    tune_process()
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` has asked for one to be ignored
            signal.signal(number, _end_without_scratch_files)
    # A `kill` leaves the readers' semaphores to Python's tracker, which frees them but warns.
    sys.warnoptions.append("ignore:resource_tracker:UserWarning")
    status = main()
    gc.freeze()  # or Python sweeps the libraries' objects several times on its way out
    sys.exit(status)


def _end_without_scratch_files(number: int, _frame: object) -> None:
    """It raises no exception, which a library could swallow, and waits for no thread."""
    signal.signal(number, signal.SIG_DFL)
    remove_scratch_files()
    signal.raise_signal(number)
    os._exit(SIGNALLED + number)  # a container's first process survives the default action


def main(argv: Sequence[str] | None = None) -> int:
    escape_what_cannot_be_encoded()
    options = parse(sys.argv[1:] if argv is None else argv)
    notices = logging.getLogger("uci_har")
    notices.handlers = [logging.StreamHandler(sys.stderr)]
    notices.handlers[0].setFormatter(PrintableFormatter())
    notices.setLevel(logging.INFO)
    notices.propagate = False
    if options.command == "predict":
        tune_for_recordings()
    try:
        # Each command's module is imported on demand, so that none pays for another's libraries.
        status = importlib.import_module(f"uci_har.cli.{options.command}").main(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return BROKEN_PIPE
    except (HarError, OSError, MemoryError) as error:
        cause = "out of memory. Try a smaller batch size or less data."
        message = cause if isinstance(error, MemoryError) else str(error)
        print(f"uci-har: {printable(message)}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return 2
    return status or 0


def _discard_output() -> None:
    """Python flushes standard output again on exit, and would report the same failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
