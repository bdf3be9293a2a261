"""Finished jobs on disk, each under a hash of all that it depends on, so that none is reused when stale."""

import hashlib
import zipfile
from pathlib import Path

import numpy as np
import torch

import sikt
from sikt.paths import replacing
from sikt.reproduce.corpus import Dataset
from sikt.reproduce.jobs import NETWORK, Job, Outcome, carry_out
from sikt.reproduce.setting import Setting

FORMAT_VERSION = 1


def place(folder: Path, job: Job, data: dict[str, Dataset], setting: Setting) -> Path:
    digests = [data[name].digest for name in (*job.trained_on, *job.tested_on)]
    key = repr((FORMAT_VERSION, sikt.__version__, torch.__version__, NETWORK, setting, tuple(job), digests))
    return folder / f"{job.model}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"


def load(path: Path, job: Job) -> Outcome | None:
    """The stored outcome; None if there is none, or it is damaged."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            p = {name: stored[f"arr_{number}"] for number, name in enumerate(job.tested_on)}
            parameters, best_epoch, seconds = stored["figures"].tolist()
            return Outcome(p, int(parameters), int(best_epoch), seconds, stored["checkpoint"].tobytes())
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        return None


def complete(path: Path, job: Job, data: dict[str, Dataset], setting: Setting) -> tuple[Job, Outcome]:
    """Carry out the job and store its outcome, whole or not at all."""
    outcome = carry_out(job, data, setting)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            *(outcome.p[name] for name in job.tested_on),
            figures=[outcome.parameters, outcome.best_epoch, outcome.cpu_seconds],
            checkpoint=np.frombuffer(outcome.checkpoint, np.uint8),
        )
    return job, outcome
