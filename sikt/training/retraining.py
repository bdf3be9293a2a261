"""Ablation as the paper does it: a new network trained without the removed inputs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch

from sikt.ablation import Ablator, Comparer, Removal, labelled, result_table
from sikt.model import Model, Progress, Scored
from sikt.model.network import Network
from sikt.schema import PAPER_ABLATIONS
from sikt.splits import split_students
from sikt.training.examples import next_answers
from sikt.training.fitting import Pool
from sikt.training.mixture import thinned
from sikt.training.tuning import fit_briefly, validation

_MOST_EXAMPLES = 1_000_000


def ablate_by_retraining(
    scored: Scored, removed: Iterable[Removal] = PAPER_ABLATIONS, *, seed: int = 0, progress: Progress = None
) -> pd.DataFrame:
    """One row per removal, scored on the log's test students.

    Each row trains the model's architecture from scratch. The `masked_` columns are the given
    model's masked figures on those same students.
    """
    log, settings, rows = scored.log, scored.model.network.settings, labelled(removed)
    split, rng = split_students(log, seed), np.random.default_rng(seed)
    test = split == "test"
    examples = next_answers(log, settings, thinned(split == "train", _MOST_EXAMPLES, rng))
    check = validation(log, split, settings, rng)
    masking = Ablator(scored, seed=seed)
    removals = list(dict.fromkeys([frozenset(), *rows.values()]))
    retrained = {}
    for inputs in removals:
        torch.manual_seed(seed)
        network = Network(settings)
        fit_briefly(network, [Pool(examples, 1.0)], [check], len(examples.y), 2e-3, removed=inputs)
        retrained[inputs] = masking.predict(inputs, model=Model(network, "retrained"))[test]
        if progress:
            progress(len(retrained) / len(removals))
    masked = {inputs: masking.run(inputs).p[test] for inputs in removals}
    tables = []
    for method, predictions in (("retrained", retrained), ("masked", masked)):
        compare = Comparer(log.codes("stu_id")[test], scored.y[test], predictions[frozenset()], seed)
        tables.append(
            result_table({name: compare(predictions[inputs]) for name, inputs in rows.items()}, method)
        )
    return tables[0].join(tables[1].drop(columns=["removed", "method", "n_answers"]).add_prefix("masked_"))
