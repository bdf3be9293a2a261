"""The 14 features the slow way: a row-by-row reading of the paper's section 3.2."""

import numpy as np
import pandas as pd

from sikt.schema import FEATURES

_MATCHES = {"sk": ["stu_id", "k_id"], "sq": ["stu_id"], "k": ["k_id"], "q": ["q_id"]}


def literal_features(frame: pd.DataFrame) -> pd.DataFrame:
    """For each answer, gather the matching earlier records and take their means."""
    rows = []
    for at, (_, answer) in enumerate(frame.iterrows()):
        earlier, row = frame.iloc[:at], {}
        for name, keys in _MATCHES.items():
            if answer[keys].isna().any():
                continue
            records = earlier[np.logical_and.reduce([earlier[key] == answer[key] for key in keys])]
            row[f"{name}_acc"] = records["is_right"].mean()
            row[f"{name}_mt"] = records["use_time"].mean()
            row[f"{name}_n"] = len(records)
            if len(records) and pd.notna(answer["ts"]):
                row[f"{name}_lt"] = (answer["ts"] - records["ts"].iloc[-1]) / pd.Timedelta(seconds=1)
        rows.append(row)
    return pd.DataFrame(rows, columns=list(FEATURES), dtype=float)
