"""The verbs of the `sikt` command and their options."""

import argparse
from collections.abc import Callable
from datetime import datetime

from sikt import __version__
from sikt.cli import reproduce, verbs
from sikt.cli.numbers import at_least
from sikt.cli.reading import add_reading_options

Run = Callable[[argparse.Namespace], None]


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"write {text!r} year first, as 2026-10-31 or '2026-10-31 09:00'"
        ) from None


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "sikt", description="Predict students' answers from a log, and explain why."
    )
    parser.add_argument("--version", action="version", version=f"sikt {__version__}")
    commands = parser.add_subparsers(dest="verb", required=True, metavar="VERB")

    def verb(name: str, run: Run, about: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=f"sikt {name}: {about}.")
        command.set_defaults(run=run)
        return command

    def on_logs(
        run: Run, about: str, *shared: str, out: str = "a .csv or .parquet file"
    ) -> Callable[..., object]:
        command = verb(run.__name__, run, about)
        add = command.add_argument
        add("logs", nargs="+", metavar="LOG", help="files of answers; several become one log")
        add("-o", "--out", required=True, metavar="OUT", help=out)
        if "model" in shared:
            add("--model", default="default", help="default, paper, or a folder written by `sikt train`")
        if "seed" in shared:
            add(
                "--seed",
                type=at_least(0),
                default=0,
                metavar="S",
                help="seed of every random choice (default 0)",
            )
        if "forecast" in shared:
            add(
                "--at",
                type=_time,
                metavar="TIME",
                help="forecast as of this time (default: the day after the log ends)",
            )
            add(
                "--cuts",
                type=float,
                nargs=2,
                default=(),
                metavar=("LOW", "HIGH"),
                help="band cuts (default 0.5 0.75)",
            )
            add(
                "--evidence",
                type=at_least(0),
                metavar="N",
                help="fewest answers on a skill for a band (default 3)",
            )
        add_reading_options(command)
        return add

    verb("app", verbs.app, "open the dashboard; further flags go to Streamlit")
    on_logs(verbs.convert, "write any supported export as one six-field log")

    add = on_logs(verbs.predict, "the chance that each answer is right, from earlier answers", "model")
    add("--features", action="store_true", help="add the paper's 14 features")

    add = on_logs(
        verbs.forecast, "each student's chance on a new question of each skill", "model", "forecast"
    )
    add("--least-answers", type=at_least(0), default=0, metavar="N", help="leave out rows with fewer answers")

    add = on_logs(verbs.explain, "SHAP values for a sample of answers", "model", "seed")
    add("--cases", type=at_least(1), default=2000, metavar="N", help="how many answers (default 2000)")
    add("--exact", action="store_true", default=None, help="use every coalition, not a sample of them")

    add = on_logs(verbs.ablate, "what the model loses without each group of inputs", "model", "seed")
    add("--retrain", action="store_true", help="train a new network per row, and score test students")
    add("--remove", action="append", metavar="A+B", help="groups or inputs to remove together (repeatable)")

    on_logs(verbs.evaluate, "compare the model with simple baselines on this log", "model", "seed")

    add = on_logs(
        verbs.report, "a class or student report to print", "model", "forecast", out="an .html file"
    )
    add("--student", metavar="ID", help="report on this student alone")
    add("--hide-names", action="store_true", help="replace names with pseudonyms")

    add = on_logs(
        verbs.train, "fine-tune a model on your logs", "model", "seed", out="a folder for the model"
    )
    add("--from-scratch", action="store_true", help="keep the model's architecture but not its weights")
    add("--separate", action="store_true", help="treat each file as a log of its own, with its own ids")
    add("--epochs", type=at_least(1), metavar="N", help="the most epochs (default 20)")
    add("--pretrain", choices=("default", "paper"), help="follow the recipe of this shipped model")

    reproduce.add_options(
        verb("reproduce", reproduce.run, "rerun the paper's experiments on a folder of logs")
    )
    return parser
