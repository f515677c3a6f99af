"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
import json
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from uci_har import __version__
from uci_har.cli.terminal import printable

MODELS = (
    "mlp, linear, towers, rnn, gru, lstm, attention, motionnet, motionnet-small or motionnet-large"
)
OWN_MODELS = "your own Gluon block or scikit-learn classifier, as FILE.py:NAME or MODULE:NAME"
MAX_SEEDS = 100_000
MAX_FOLDS = 1000
MAX_NUMBER = 2**32 - 1


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="uci-har",
        description="Activity recognition from phone motion sensors. "
        "With no command, it runs `reproduce`.",
        epilog="Start with `uci-har --data demo`. `uci-har COMMAND --help` lists the options.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *groups: Callable[[Any], None]) -> Callable[..., Any]:
        """Add a command with these groups of flags, and return its `add_argument`."""
        subparser = commands.add_parser(name, help=summary, description=summary)
        for group in groups:
            group(subparser)
        return subparser.add_argument

    add = command("reproduce", "the published run", _data, _device, _training, _recipe)
    add("--seeds", type=_whole(1, MAX_SEEDS), default=1, metavar="N", help="how many seeds to run")

    add = command(
        "train", "train a model, or go on from a saved one", _data, _device, _training, _recipe
    )
    add(
        "model",
        metavar="MODEL",
        help=f"{MODELS}; {OWN_MODELS}; or a saved model's file, or `pretrained`",
    )
    add("--out", metavar="FILE", help="save the model")

    add = command("evaluate", "score a saved model", _data, _device)
    add("model", metavar="FILE")

    add = command(
        "compare", "many runs, one table", _data_sets, _device, _training, _recipe, _held_out
    )
    add("models", nargs="+", metavar="MODEL", help=f"{MODELS}; or {OWN_MODELS}")
    add("--out", metavar="FILE", help="write the table as .csv, .md or .tex")
    add("--seeds", type=_whole(1, MAX_SEEDS), default=1, metavar="N", help="how many seeds to run")
    add(
        "--grid",
        type=_alternatives,
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="try each value of a setting; needs --folds",
    )
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, as in tcp://10.0.0.5:8786")

    add = command("predict", "turn recordings into timelines, steps and days", _device, _hints)
    add(
        "recordings",
        nargs="+",
        metavar="RECORDING",
        help="a CSV file, zip, workbook or folder; or demo, for a simulated day",
    )
    add("--model", default="pretrained", metavar="FILE", help="default: the pretrained model")
    add("--out", metavar="CSV", help="write one row for each window")
    add("--segments", metavar="CSV", help="write one row for each bout")
    add("--summary", metavar="CSV", help="write one row for each recording and day")
    add("--plot", metavar="PNG", help="draw the signal and its timeline, or days against the clock")
    add("--no-smoothing", action="store_true", help="classify each window on its own")

    add = command("report", "one self-contained page about a saved model", _data, _device, _page)
    add("model", metavar="FILE")
    add("--out", required=True, metavar="HTML")

    add = command("export", "write a model as ONNX, C, or MXNet's own files", _json)
    add("model", metavar="FILE")
    add(
        "--out",
        required=True,
        metavar="PATH",
        help="NAME.onnx; NAME.c; or NAME, for NAME-symbol.json and NAME-0000.params",
    )

    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version")):
        argv = ["reproduce", *argv]
    options = argparse.Namespace(command_line=shlex.join(["uci-har", *argv]))
    parser.parse_args(argv, options)
    writes_a_report = options.command == "report" or any(
        getattr(options, flag, None) for flag in ("report", "figures")
    )
    if getattr(options, "names", False) and not writes_a_report:
        parser.error("--names needs --report or --figures")
    return options


def _data_sets(parser: argparse.ArgumentParser) -> None:
    _data(parser, repeatable=True)


def _data(parser: argparse.ArgumentParser, repeatable: bool = False) -> None:
    sources = "a path, demo, sine or breast-cancer (default: $UCI_HAR_DATA, data/, or the download)"
    add = parser.add_argument_group("data").add_argument
    add(
        "--data",
        action="append" if repeatable else "store",
        help=f"{sources}. Repeat it to compare on several" if repeatable else sources,
    )
    add(
        "--layout",
        metavar="LEVELS",
        help="what folders and files are named after, as in activity/person or person_activity",
    )
    add("--background", metavar="CLASS", help="a class for the unlabelled stretches of recordings")
    add("--keep", type=_listed, default=(), metavar="COLUMNS", help="use these as features")
    add("--drop", type=_listed, default=(), metavar="COLUMNS", help="do not use these as features")
    _hints(parser)


def _hints(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what a recording does not say itself").add_argument
    add(
        "--columns",
        type=_listed,
        default=(),
        metavar="NAMES",
        help="every column in order, as in time,acc_x,acc_y,acc_z; an empty name skips one",
    )
    add("--label", metavar="COLUMN", help="the column that says what each row's activity is")
    add("--subject", metavar="COLUMN", help="the column that says who each row is from, or none")
    add("--units", metavar="UNIT", help="of acceleration: g, m/s2, mg, or counts as in 16384/g")
    add("--gyro-units", metavar="UNIT", help="rad/s, deg/s, or counts as in 131/dps")
    add("--time-unit", metavar="UNIT", help="s, cs, ms, us, ns, min, or a number of seconds")
    add("--date-order", choices=["dmy", "mdy"], help="for dates such as 01/02/2024")
    add("--rate", type=float, metavar="HZ", help="for a file without times")
    add(
        "--apple-sign",
        action=argparse.BooleanOptionalAction,
        help="acceleration is negated, as iOS reports it",
    )


def _device(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--ctx", default="cpu", help="cpu, gpu or gpu:N (default: cpu)")
    add("--engine", default="auto", choices=["auto", "mxnet", "xla"])
    _json(parser)


def _json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _training(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=_whole(0), default=0, metavar="N", help="the first seed (default: 0)")
    add(
        "--split-seed",
        type=_whole(0),
        default=0,
        metavar="N",
        help="chooses the test rows of data that has none",
    )
    add("--epochs", type=_whole(1), metavar="N")
    add("--report", metavar="HTML", help="also write a report on the run")
    _page(parser)


def _page(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--figures", metavar="FOLDER", help="save each plot of the report as PDF and PNG")
    add("--names", action="store_true", help="show people's names in the report")


def _recipe(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("settings").add_argument
    add("--batch-size", type=_whole(1), metavar="N")
    add("--learning-rate", "--lr", type=float, metavar="RATE")
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other setting",
    )
    add("--config", metavar="FILE", help="settings as JSON; flags override it")
    add(
        "--validate",
        action="store_true",
        help="hold out training people, keep the best epoch, stop early",
    )


def _held_out(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--folds",
        type=_whole(2, MAX_FOLDS),
        metavar="N",
        help="score on folds of the training people, not on the test set",
    )
    add(
        "--leave-one-person-out",
        action="store_true",
        help="a final figure over everyone, test people included",
    )


def _whole(least: int, most: int = MAX_NUMBER) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(
                f"expected a whole number from {least} to {most:,}, got {text!r}"
            )
        return int(text)

    return whole_number


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split(","))


def _assignment(text: str) -> tuple[str, Any]:
    name, values = _alternatives(text)
    return name, values[0] if len(values) == 1 else values


def _alternatives(text: str) -> tuple[str, list[Any]]:
    """NAME=A,B as the name and its values, which are read as JSON or else as bare words."""
    name, _, values = text.partition("=")
    if not values.strip():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    try:
        return name, json.loads(f"[{values.lower()}]")
    except ValueError:
        return name, values.split(",")
