"""What each verb does. Results go to the output file; everything else goes to standard error."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import sikt
from sikt.cli.reading import read_from
from sikt.errors import SiktError
from sikt.paths import APP, replacing
from sikt.schema import PAPER_ABLATIONS

if TYPE_CHECKING:
    import pandas as pd

    from sikt.forecasts import Bands
    from sikt.loop import Epoch
    from sikt.model import Scored


def _say(text: object) -> None:
    print(text, file=sys.stderr)


@contextmanager
def _progress(label: str) -> Iterator[Callable[[float], object]]:
    from tqdm import tqdm

    with tqdm(
        desc=label,
        total=1,
        delay=2,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        leave=False,
        bar_format="{l_bar}{bar}| {remaining} left",
    ) as bar:
        yield lambda share: bar.update(share - bar.n)


def _spare_inputs(args: Namespace) -> None:
    out = Path(args.out)
    for given in filter(None, (*args.logs, args.skills)):
        if out.exists() and Path(given).exists() and out.samefile(given):
            raise SiktError(
                f"{out}: this is one of the files being read. Choose another name for the output."
            )


def _to_table(make: Callable[[Namespace], pd.DataFrame]) -> Callable[[Namespace], None]:
    """A verb that writes the table that `make` returns."""

    def run(args: Namespace) -> None:
        from sikt.logs.write import table_format, write_table

        table_format(args.out)
        _spare_inputs(args)
        table = make(args)
        write_table(table, args.out)
        _say(f"Wrote {len(table):,} rows to {args.out}.")

    run.__name__ = make.__name__
    return run


def _scored(args: Namespace, *, keep: bool) -> Scored:
    log, model = read_from(args), sikt.load_model(args.model)
    with _progress("Scoring") as progress:
        return model.score(log, progress, keep=keep)


def _bands(args: Namespace) -> Bands:
    from sikt.forecasts import Bands

    return Bands(*args.cuts, **({} if args.evidence is None else {"evidence": args.evidence}))


def app(args: Namespace) -> None:
    from streamlit.web.cli import main

    main(["run", str(APP), *args.flags], prog_name="streamlit")


@_to_table
def convert(args: Namespace) -> pd.DataFrame:
    return read_from(args).frame


@_to_table
def predict(args: Namespace) -> pd.DataFrame:
    log, model = read_from(args), sikt.load_model(args.model)
    with _progress("Scoring") as progress:
        return model.predict(log, features=args.features, progress=progress)


@_to_table
def forecast(args: Namespace) -> pd.DataFrame:
    bands, scored = _bands(args), _scored(args, keep=False)
    with _progress("Forecasting") as progress:
        return sikt.forecast(
            scored, args.at, least_answers=args.least_answers, bands=bands, progress=progress
        )


@_to_table
def explain(args: Namespace) -> pd.DataFrame:
    from sikt.explanations import attribute, sample_cases, shap_table

    scored = _scored(args, keep=True)
    with _progress("Explaining") as progress:
        found = attribute(
            scored, sample_cases(len(scored.log), args.cases, args.seed), args.exact, args.seed, progress
        )
    kind = "Exact" if found.exact else "Sampled"
    _say(f"{kind} SHAP values for {len(found.p):,} of {len(scored.log):,} answers.")
    return shap_table(scored, found)


@_to_table
def ablate(args: Namespace) -> pd.DataFrame:
    from sikt.training import ablate_by_retraining

    removed = ["none", *args.remove] if args.remove else PAPER_ABLATIONS
    scored = _scored(args, keep=True)
    _say(
        "Ablation by retraining, scored on test students."
        if args.retrain
        else "Ablation by masking, on all answers."
    )
    with _progress("Ablating") as progress:
        return (ablate_by_retraining if args.retrain else sikt.ablate)(
            scored, removed, seed=args.seed, progress=progress
        )


@_to_table
def evaluate(args: Namespace) -> pd.DataFrame:
    table, verdict = sikt.evaluate(_scored(args, keep=False), args.seed)
    _say(verdict.sentence)
    return table


def report(args: Namespace) -> None:
    if Path(args.out).suffix.lower() not in (".html", ".htm"):
        raise SiktError(f"{args.out}: a report is a web page. End the name in .html.")
    _spare_inputs(args)
    bands = _bands(args)
    page = sikt.report(_scored(args, keep=False), args.student, args.hide_names, bands, args.at)
    with replacing(args.out) as scratch:
        scratch.write_text(page, encoding="utf-8")
    _say(f"Wrote {args.out}.")


def _say_epoch(point: Epoch) -> None:
    _say(f"Epoch {point.epoch}: validation log loss {point.valid_loss:.4f}, AUC {point.valid_auc:.4f}")


def train(args: Namespace) -> None:
    from sikt.logs.write import write_table
    from sikt.training import EPOCHS, pretrain

    out = Path(args.out)
    if out.is_file():
        raise SiktError(f"{out}: this is a file. Name a folder for the model.")
    groups = [[path] for path in args.logs] if args.separate or args.pretrain else [args.logs]
    logs = [read_from(Namespace(**vars(args) | {"logs": group})) for group in groups]
    if args.pretrain:
        named = {Path(path).stem: log for path, log in zip(args.logs, logs, strict=True)}
        pretrain(named, args.pretrain, seed=args.seed, on_epoch=_say_epoch).save(out)
    else:
        model, curve, comparison = sikt.train(
            logs,
            args.model,
            fine_tune=not args.from_scratch,
            epochs=args.epochs or EPOCHS,
            seed=args.seed,
            on_epoch=_say_epoch,
        )
        model.save(out)
        write_table(curve, out / "learning_curve.csv")
        write_table(comparison, out / "held_out.csv")
        _say("On test students:\n" + comparison[["model", "auc", "acc", "log_loss"]].to_string(index=False))
    _say(f"Saved the model. Use it with --model {out}")
