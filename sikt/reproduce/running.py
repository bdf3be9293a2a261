"""Runs a whole reproduction."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import joblib

import sikt
from sikt.logs.write import write_table
from sikt.loop import device
from sikt.paths import replacing
from sikt.reproduce import store
from sikt.reproduce.corpus import Dataset, Say, data_table, read_corpus
from sikt.reproduce.figures import Figures, explain_logs
from sikt.reproduce.jobs import Job, Outcome, job_for, plan
from sikt.reproduce.names import SIKT
from sikt.reproduce.results import Results
from sikt.reproduce.setting import Setting, small
from sikt.reproduce.tables import result_tables


def reproduce(
    corpus: str | Path,
    output: str | Path,
    setting: Setting | Callable[[int], Setting] = small,
    *,
    logs: Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
    say: Say = lambda text: None,
) -> tuple[Results, Figures]:
    """Run the paper's experiments on a folder of logs, and write their tables to `output` as CSV.

    `setting` may be a function of the number of logs. Trainings that `output` already holds for the same
    data, setting and seed are not repeated. `jobs` of them run at once: by default one per core, or
    one on a GPU.
    """
    output = Path(output)
    whole, left_out = read_corpus(Path(corpus), logs, output, seed, say)
    chosen = replace(setting if isinstance(setting, Setting) else setting(len(whole)), seed=seed)
    data = {each.name: each.sampled(chosen) for each in whole}
    table3 = data_table(whole, list(data.values()))
    del whole
    done = _train(data, chosen, output / "trainings", jobs, say)
    checkpoints = {log: done[job_for(SIKT, log, list(data))].checkpoint for log in data}
    importance, figures = explain_logs(data, checkpoints, chosen)
    record = {
        "sikt": sikt.__version__,
        "setting": asdict(chosen),
        "left_out": left_out,
        "device": device().type,
        "trainings": len(done),
        "cpu_seconds": round(sum(outcome.cpu_seconds for outcome in done.values())),
    }
    tables = {"table3": table3, **result_tables(data, done, seed), "importance": importance}
    results = Results({name: table.round(6) for name, table in tables.items()}, record)
    results.save(output)
    for name, table in (figures.tables | {"findings": results.findings}).items():
        write_table(table, output / f"{name}.csv")
    return results, figures


def _train(
    data: dict[str, Dataset], setting: Setting, folder: Path, jobs: int | None, say: Say
) -> dict[Job, Outcome]:
    # Fail now, and not after the first training, if nothing can be written.
    with replacing(folder / "README.txt") as scratch:
        scratch.write_text("Finished trainings, kept so that a stopped run can go on. Safe to delete.\n")
    places = {job: store.place(folder, job, data, setting) for job in plan(list(data))}
    done = {job: outcome for job, path in places.items() if (outcome := store.load(path, job))}
    say(f"{len(done)} of {len(places)} trainings are already done.")
    work = (
        joblib.delayed(store.complete)(path, job, {name: data[name] for name in job.tested_on}, setting)
        for job, path in places.items()
        if job not in done
    )
    workers = jobs or (joblib.cpu_count() if device().type == "cpu" else 1)
    for job, outcome in joblib.Parallel(
        workers, return_as="generator_unordered", max_nbytes=None, batch_size=1
    )(work):
        done[job] = outcome
        say(f"[{len(done)}/{len(places)}] {job}: {outcome.cpu_seconds:.0f} s")
    return done
