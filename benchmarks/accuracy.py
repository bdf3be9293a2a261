"""The figures of the model card."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks import checks, corpus
from benchmarks.tables import show, with_mean
from sikt import load_model, metrics
from sikt.baselines.running import RUNNING
from sikt.logs import Log
from sikt.model import Model
from sikt.splits import split_students
from sikt.training.pretraining import follow_recipe, sources

# Fitted to each log's other students by their own authors' code; the corpus carries their results.
_FITTED = {"best_lr": "Best-LR", "pykt_dkt": "DKT", "pykt_akt": "AKT"}


def auc_on_test(log: Log, p: np.ndarray) -> float:
    test = split_students(log) == "test"
    return 100 * metrics.auc(log.frame["is_right"].to_numpy()[test], p[test])


def _per_log(measure: Callable[[str, Log], dict[str, float]]) -> pd.DataFrame:
    rows = {name: measure(name, corpus.load(name)) for name in corpus.names()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("log")


def _fitted() -> pd.DataFrame:
    return pd.read_csv(corpus.folder() / "reference_auc.csv", index_col="log")[list(_FITTED)].rename(
        columns=_FITTED
    )


def _beyond_auc(models: dict[str, Model], label: str, forecast_on: str | None) -> None:
    """Classrooms, common sense and the forecast, with the model given for each log."""
    rooms = pd.concat({n: checks.classrooms(models[n], corpus.load(n), "test") for n in corpus.names()})
    rooms["logs won"] = rooms["model"] < rooms[list(RUNNING)].min(axis=1)
    conditions = rooms.groupby("condition", sort=False)
    show(
        f"Classes of 25 uploaded alone, {label}",
        conditions.mean().assign(**{"logs won": conditions["logs won"].sum()}),
        3,
    )

    def ahead(name: str, log: Log) -> dict[str, float]:
        briers = checks.forecast_briers(models[name], log, forecast_on)
        gain = 100 * (1 - briers["forecast"] / briers["gradebook"])
        return briers | {"gain %": gain, "nonsense %": 100 * checks.nonsense(models[name], log, "test")}

    show(f"Forecast Brier scores and common sense, {label}", with_mean(_per_log(ahead), partial=True), 3)


def shipped() -> None:
    """Both shipped models beside the baselines."""
    default, paper = load_model(), load_model("paper")

    def measure(name: str, log: Log) -> dict[str, float]:
        alone = log.take(split_students(log) == "test")
        row = {model.name: auc_on_test(log, model.score(log, keep=False).p) for model in (default, paper)}
        row["test students alone"] = 100 * metrics.auc(
            alone.frame["is_right"], default.score(alone, keep=False).p
        )
        return row | {baseline: auc_on_test(log, predict(log)) for baseline, predict in RUNNING.items()}

    show("AUC of the shipped models", with_mean(_per_log(measure).join(_fitted())), 2)
    _beyond_auc(dict.fromkeys(corpus.names(), default), "shipped model", "test")


def left_out() -> None:
    """`default`'s recipe, followed once per platform without that platform."""
    material = sources({name: corpus.load(name) for name in corpus.names()}, "default")
    platforms = sorted({corpus.platform(name) for name in corpus.names()})
    trained = {
        platform: follow_recipe(
            {n: s for n, s in material.items() if corpus.platform(n) != platform}, "default"
        )
        for platform in platforms
    }
    models = {name: trained[corpus.platform(name)] for name in corpus.names()}

    def measure(name: str, log: Log) -> dict[str, float]:
        scored, test = models[name].score(log, keep=False), split_students(log) == "test"
        return {
            "left out": auc_on_test(log, scored.p),
            "ece, all": 100 * metrics.scores(scored.y, scored.p)["ece"],
            "ece, test": 100 * metrics.scores(scored.y[test], scored.p[test])["ece"],
        }

    table = _per_log(measure).join(_fitted())
    show(
        "Platforms left out of training",
        with_mean(table.assign(lead=table["left out"] - table["Best-LR"])),
        2,
    )
    # These models have seen none of the log's students, so the forecast can be scored on all.
    _beyond_auc(models, "platform left out", None)
