"""A class as of one day: who needs help with what, and what to teach again."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.classroom.habits import habits
from sikt.classroom.progress import answer_table
from sikt.classroom.questions import question_table
from sikt.classroom.tallies import class_rates, mean_by, positions_of
from sikt.explanations import Attribution
from sikt.forecasts import BANDS, Bands, as_of, explain_forecast, forecast
from sikt.logs.log import NO_SKILL
from sikt.schema import HISTORY_LENGTH

if TYPE_CHECKING:
    from sikt.model import Scored

NEEDS_HELP, UNSURE = BANDS[0], BANDS[-1]
_BANDED = ("rated", "skills", "students", "groups")


def _relabel(labels: pd.Series, old: pd.Series, new: pd.Series) -> pd.Categorical:
    """Translate `labels` by two categorical columns that correspond row for row."""
    codes = np.empty(len(old.cat.categories), np.int32)
    codes[old.cat.codes] = new.cat.codes
    return pd.Categorical.from_codes(codes[labels.cat.codes], dtype=new.dtype)


class Classroom:
    """Everything that the teaching pages and the reports show. Each table is worked out when first used."""

    def __init__(self, scored: Scored, bands: Bands | None = None, at: date | str | None = None) -> None:
        self.scored = as_of(scored, at)[0]
        self.log = self.scored.log
        self.bands = bands or Bands()
        self.at = at

    def with_bands(self, bands: Bands) -> Classroom:
        """The same class under other cuts, reusing the forecast where it can."""
        other = copy.copy(self)
        other.bands = bands
        stale = (*_BANDED, "_forecast") if bands.evidence < self.bands.evidence else _BANDED
        for name in stale:
            vars(other).pop(name, None)
        return other

    def with_names(self, scored: Scored) -> Classroom:
        """The same class under the labels of a `Scored.with_log`, without forecasting again."""
        other = Classroom(scored, self.bands, self.at)
        if "_forecast" in vars(self):
            table = self._forecast
            other._forecast = table.assign(
                stu_id=_relabel(table["stu_id"], self.log.frame["stu_id"], other.log.frame["stu_id"]),
                k_id=_relabel(table["k_id"], self.log.by_skill["skill"], other.log.by_skill["skill"]),
            ).sort_values(["stu_id", "k_id"], ignore_index=True)
        return other

    @cached_property
    def _forecast(self) -> pd.DataFrame:
        # In a large log most pairs have too few answers to rate; `cells` forecasts those when they are shown.
        return forecast(self.scored, self.at, least_answers=self.bands.evidence)

    @cached_property
    def class_rate(self) -> NDArray[np.float64]:
        return class_rates(self.log)

    @cached_property
    def habits(self) -> pd.DataFrame:
        return habits(self.log, self.class_rate)

    @cached_property
    def questions(self) -> pd.DataFrame:
        return question_table(self.log)

    def cells(
        self, students: Iterable[str] | None = None, skills: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """The forecast for these students on these skills, with enough evidence or not."""
        return forecast(self.scored, self.at, students=students, skills=skills, bands=self.bands)

    @cached_property
    def rated(self) -> pd.DataFrame:
        """Those of all `cells` that have enough evidence for a band."""
        table = self._forecast[self._forecast["n_answers"] >= self.bands.evidence]
        return table.assign(band=self.bands.of(table["p_correct"], table["n_answers"]))

    @cached_property
    def skills(self) -> pd.DataFrame:
        """One row per skill, the one with most students in need of help first.

        `class_rate` is its share of right answers, and `class_p` the mean chance of its `n_rated` students,
        or `class_rate` while it has none.
        """
        answers, rated = self.log.by_skill, self.rated
        names = answers["skill"].cat.categories
        size, skill = len(names), rated["k_id"].cat.codes.to_numpy()
        rate = mean_by(answers["skill"].cat.codes.to_numpy(), self.scored.y[answers["position"]], size)
        n_rated = np.bincount(skill, minlength=size)
        table = pd.DataFrame(
            {
                "n_weak": np.bincount(skill[rated["band"] == NEEDS_HELP], minlength=size),
                "n_rated": n_rated,
                "class_p": np.where(n_rated, mean_by(skill, rated["p_correct"].to_numpy(), size), rate),
                "class_rate": rate,
            },
            names.rename("k_id"),
        )
        return table.iloc[np.lexsort((table["class_p"], n_rated == 0, -table["n_weak"]))]

    @cached_property
    def students(self) -> pd.DataFrame:
        """One row per student, the most in need first, with their weakest skill that has enough evidence.

        `need` adds up how far each such skill is below the needs-help cut.
        """
        rated = self.rated
        each = rated.assign(
            need=(self.bands.low - rated["p_correct"]).clip(lower=0), weak=rated["band"] == NEEDS_HELP
        ).groupby("stu_id")
        table = each.agg(
            need=("need", "sum"),
            n_weak=("weak", "sum"),
            n_rated=("weak", "size"),
            mean_p=("p_correct", "mean"),
        )
        weakest = rated.loc[each["p_correct"].idxmin()].astype({"stu_id": "str", "k_id": "str"})
        table = table.set_axis(table.index.astype("str")).join(weakest.set_index("stu_id"))
        table["class_rate"] = table["k_id"].map(self.skills["class_rate"])
        table = table.reindex(self.log.frame["stu_id"].cat.categories.rename("stu_id"))
        table = table.join(self.habits[["n_recent", "recent_rate"]])
        table = table.fillna({"need": 0.0, "n_weak": 0, "n_rated": 0})
        return table.sort_values(["need", "mean_p"], ascending=[False, True], kind="stable")

    @property
    def needing_help(self) -> pd.DataFrame:
        """The rows of `students` with at least one skill in the needs-help band."""
        return self.students[self.students["n_weak"] > 0]

    @property
    def to_reteach(self) -> pd.DataFrame:
        """The rows of `skills` on which at least a fifth of the rated students need help."""
        skills = self.skills
        return skills[(skills["n_weak"] > 0) & (skills["n_weak"] >= skills["n_rated"] / 5)]

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """Each student who needs help in one group, by skill; the largest group first.

        A student goes to the weak skill on which they are furthest behind the class, unless they would be
        alone there and another of their weak skills has a group.
        """
        weak = self.rated[self.rated["band"] == NEEDS_HELP]
        behind = weak["p_correct"] - self.skills["class_p"].reindex(weak["k_id"]).to_numpy()
        weak = weak.iloc[behind.argsort(kind="stable")]
        sizes = weak.drop_duplicates("stu_id")["k_id"].value_counts()
        shared = weak["k_id"].isin(sizes.index[sizes > 1])
        placed = pd.concat([weak[shared], weak[~shared]]).drop_duplicates("stu_id")
        members = placed["stu_id"].astype("str").groupby(placed["k_id"].astype("str")).agg(list)
        return dict(sorted(members.items(), key=lambda group: -len(group[1])))

    def skills_of(self, student: str) -> pd.DataFrame:
        """A student's `cells` beside the class's figures: the weakest first, the uncertain last."""
        own = self.cells([student]).astype({"stu_id": "str", "k_id": "str"})
        own = own.join(self.skills[["class_p", "class_rate"]], on="k_id")
        order = np.lexsort((own["p_correct"], own["n_answers"] == 0, own["band"] == UNSURE))
        return own.iloc[order].reset_index(drop=True)

    def answers_of(self, student: str, skill: str | None = None) -> pd.DataFrame:
        return answer_table(self.scored, positions_of(self.log, student, skill))

    def why(self, student: str, skill: str) -> Attribution:
        """`explain_forecast`, with the grid's records, where an answer counts under each of its skills."""
        found = explain_forecast(self.scored, student, skill, self.at)
        if skill == NO_SKILL:
            return found
        results = self.answers_of(student, skill)["is_right"]
        shown = found.data.assign(
            sk_n=len(results),
            sk_acc=results.mean(),
            sk_history=results.tail(HISTORY_LENGTH).mean(),
            k_acc=self.skills.loc[skill, "class_rate"],
        )
        return replace(found, data=shown)

    def practise_next(self, student: str, most: int = 3) -> pd.DataFrame:
        """The student's weakest practised skills that are not secure, each with questions to `retry`.

        Those are the ones missed at the latest try, the easiest first, without any whose key is in doubt.
        """
        skills = self.skills_of(student)
        skills = skills[(skills["p_correct"] < self.bands.high) & (skills["n_answers"] > 0)].head(most)
        doubtful = self.questions.loc[self.questions["check_key"], "q_id"]
        retry = []
        for skill in skills["k_id"]:
            latest = self.answers_of(student, skill).drop_duplicates("q_id", keep="last")
            missed = latest[(latest["is_right"] == 0) & ~latest["q_id"].isin(doubtful)]
            easiest = np.argsort(-self.class_rate[missed.index], kind="stable")[:most]
            retry.append(list(missed["q_id"].iloc[easiest]))
        return skills.assign(retry=pd.Series(retry, skills.index, dtype=object))
