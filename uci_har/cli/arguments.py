"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
from collections.abc import Callable, Sequence

from uci_har import __version__


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="uci-har",
        description="Activity recognition from phone motion sensors. "
        "With no command, it runs `reproduce`.",
        epilog="Start with `uci-har --data demo`. `uci-har COMMAND --help` lists the options.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    reproduce = commands.add_parser("reproduce", help="the published run, beside its figures")
    add = reproduce.add_argument
    add("--data", help="a path, or `demo` (default: $UCI_HAR_DATA, data/, or the download)")
    add("--ctx", default="cpu", help="cpu, gpu or gpu:N (default: cpu)")
    add("--engine", default="auto", choices=["auto", "mxnet", "xla"])
    add("--seed", type=_at_least(0), default=0, metavar="N", help="the first seed (default: 0)")
    add("--seeds", type=_at_least(1), default=1, metavar="N", help="how many seeds to run")
    add("--epochs", type=_at_least(1), metavar="N")
    add("--json", action="store_true", help="print one JSON object")

    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version")):
        argv = ["reproduce", *argv]
    return parser.parse_args(argv)


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least}, got {text!r}")
        return int(text)

    return whole_number
