"""Answers as numbered rows, so that no pass ever sees an id."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.features.compiled import Records
from sikt.logs.log import Log, members_of
from sikt.schema import SKILL_JOINER

ASKED = -1
"""The result of a row that is only a question about the future: it changes no state."""
MOST_IMAGINED = 100
"""How many imagined answers may follow the log."""

_SLOTS = ("position", "s", "q", "k", "sk", "sq", "first_part", "last_part", "y")
ROW = np.dtype([("t", "f8"), ("duration", "f8"), *((name, "i4") for name in _SLOTS)], align=True)
PART = np.dtype([("skill", "i4"), ("slot", "i4")])

Codes = NDArray[Any]


class Rows(NamedTuple):
    """`rows[i]` involves the single skills `parts[first_part:last_part]`. Slot 0 is never written."""

    rows: Records
    parts: Records


class _Numbering:
    """Numbers keys from 1 in order of first appearance."""

    def __init__(self, keys: Codes, spare: int) -> None:
        codes, known = pd.factorize(keys)
        self.codes = codes.astype(np.int32) + 1
        self.known = pd.Index(known)
        self.size = len(known) + 1 + spare

    def slots(self, keys: Codes) -> Codes:
        """Each key's number, or 0 for a new one."""
        return self.known.get_indexer(keys) + 1

    def find(self, keys: Codes, written: Codes) -> Codes:
        """As `slots`, but a new key that some row writes to gets a spare slot."""
        slots = self.slots(keys)
        new = pd.Index(pd.unique(keys[written & (slots == 0)]))
        if len(new):
            spare = new.get_indexer(keys) + 1
            slots = np.where(spare > 0, len(self.known) + spare, slots)
        return slots


def pair_keys(left: Codes, right: Codes) -> Codes:
    """One key for each pair of numbers; the right ones must not be negative."""
    return (left.astype(np.int64) << 32) | right


def seconds(times: Any) -> Any:
    """Times as seconds since 1970; NaN for NaT."""
    return (np.asarray(times, dtype="datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


class Numbered:
    """A log's students, questions, skills and their pairs, numbered by first appearance."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.s = _Numbering(log.codes("stu_id"), 0)
        self.q = _Numbering(log.codes("q_id"), 0)
        self.k = _Numbering(log.codes("k_id"), 0)
        # Skill 0 is "no skill", wherever it first appears.
        self.k.codes[log.codes("k_id") < 0] = 0
        self.sk = _Numbering(pair_keys(self.s.codes, self.k.codes), MOST_IMAGINED)
        self.sq = _Numbering(pair_keys(self.s.codes, self.q.codes), MOST_IMAGINED)

        names = log.frame["k_id"].cat.categories
        sets: list[list[str]] = [
            names[code].split(SKILL_JOINER) if code >= 0 else [] for code in (-1, *self.k.known)
        ]
        self._members = pd.factorize(np.array([name for each in sets for name in each], dtype=object))[0] + 1
        self._set_sizes = np.array([len(each) for each in sets])
        self.skill_count = int(self._members.max(initial=0)) + 1
        pairs = self.sk.known.to_numpy()
        self._part_edges, skills, owner = self._split(pairs & 0xFFFFFFFF)
        self.part = _Numbering(
            pair_keys(pairs[owner] >> 32, skills), MOST_IMAGINED * int(self._set_sizes.max())
        )
        self._parts = np.rec.fromarrays([skills, self.part.codes], dtype=PART).view(np.ndarray)

    def _split(self, k: Codes) -> tuple[Codes, Codes, Codes]:
        """Where each set's single skills start and end, those skills, and whose they are."""
        owner, member = members_of(self._set_sizes, k)
        return np.append(0, np.cumsum(self._set_sizes[k])), self._members[member], owner

    def logged(self, start: int, stop: int) -> Rows:
        frame = self.log.frame
        rows = np.empty(stop - start, ROW)
        rows["position"] = np.arange(start, stop)
        for name in ("s", "q", "k", "sk", "sq"):
            rows[name] = getattr(self, name).codes[start:stop]
        rows["first_part"] = self._part_edges[rows["sk"] - 1]
        rows["last_part"] = self._part_edges[rows["sk"]]
        rows["y"] = frame["is_right"].to_numpy()[start:stop]
        rows["duration"] = frame["use_time"].to_numpy()[start:stop]
        rows["t"] = seconds(frame["ts"].to_numpy()[start:stop])
        return Rows(rows, self._parts)

    def later(self, student: Codes, question: Codes, skill: Codes, t: Any, results: Codes) -> Rows:
        """Rows after the end of the log, given the numbers of their students, questions and skills.

        Imagined answers come first, then the rows whose result is `ASKED`.
        """
        written = results != ASKED
        rows = np.zeros(len(results), ROW)
        rows["position"] = len(self.log) + np.arange(len(rows))
        rows["s"], rows["q"], rows["k"] = student, question, skill
        rows["sk"] = self.sk.find(pair_keys(rows["s"], rows["k"]), written)
        # A question about the future is new to the student, whatever they have tried.
        rows["sq"][written] = self.sq.find(pair_keys(rows["s"], rows["q"])[written], written[written])
        edges, skills, owner = self._split(rows["k"])
        rows["first_part"], rows["last_part"] = edges[:-1], edges[1:]
        rows["y"], rows["duration"], rows["t"] = results, np.nan, t
        slots = self.part.find(pair_keys(rows["s"][owner], skills), written[owner])
        return Rows(rows, np.rec.fromarrays([skills, slots], dtype=PART).view(np.ndarray))
