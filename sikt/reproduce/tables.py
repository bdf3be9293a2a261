"""Tables 4 to 7 from finished jobs: a row per figure, on test students."""

from typing import Any

import pandas as pd

from sikt import metrics
from sikt.ablation import Comparer
from sikt.baselines.catalogue import BASELINES
from sikt.reproduce.corpus import Dataset
from sikt.reproduce.jobs import REMOVALS, Job, Outcome, job_for, joint_job
from sikt.reproduce.names import JOINT, SIKT, TRANSFERRED


def result_tables(data: dict[str, Dataset], done: dict[Job, Outcome], seed: int) -> dict[str, pd.DataFrame]:
    """In Tables 4 and 7, `delta_auc` is the change from the whole SIKT, with its paired 95% interval."""
    logs = list(data)
    own = {log: done[job_for(SIKT, log, logs)] for log in logs}
    comparers = {
        log: Comparer(each.log.codes("stu_id")[each.test], each.y, own[log].p[log], seed)
        for log, each in data.items()
    }

    def at_home(model: str, log: str, removed: tuple[str, ...] = ()) -> dict[str, Any]:
        outcome = done[job_for(model, log, logs, removed)]
        figures = comparers[log](outcome.p[log])._asdict()
        del figures["p"]
        return {"log": log, **figures, "parameters": outcome.parameters, "best_epoch": outcome.best_epoch}

    def everywhere(outcome: Outcome, **labels: str) -> list[dict[str, Any]]:
        return [
            {
                **labels,
                "log": log,
                "auc": metrics.auc(data[log].y, p),
                "acc": metrics.accuracy(data[log].y, p),
            }
            for log, p in outcome.p.items()
        ]

    trained = own | ({JOINT: done[joint_job(logs)]} if len(logs) > 1 else {})
    rows = {
        "table4": [{"model": model, **at_home(model, log)} for model in (*BASELINES, SIKT) for log in logs],
        "table5": [
            row
            for model in TRANSFERRED
            for home in logs
            for row in everywhere(done[job_for(model, home, logs)], model=model, trained_on=home)
        ],
        "table6": [row for home, outcome in trained.items() for row in everywhere(outcome, trained_on=home)],
        "table7": [
            {"removed": group, "history": history, **at_home(SIKT, log, removed)}
            for (group, history), removed in REMOVALS.items()
            for log in logs
        ],
    }
    tables = {name: pd.DataFrame(each) for name, each in rows.items()}
    return tables | {"table7": tables["table7"].drop(columns="parameters")}
