"""Text that is safe to print. Names from other people's files could hold escape sequences."""

import io
import logging
import re
import sys

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""Every control character but the newline, and those that turn the direction of text."""


def printable(text: str) -> str:
    """With control characters spelled out, as in `\\x1b`."""
    return _CONTROLS.sub(lambda found: ascii(found[0]).strip("'"), text)


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def escape_what_cannot_be_encoded() -> None:
    """Make standard output escape a character that it cannot encode, as standard error does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
