"""Any spelling of a log reads back the same, and any bytes give a log or a clear error."""

import csv
import gzip
import json
import os
from contextlib import suppress
from datetime import datetime, timedelta

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data import make_quizzes as quizzes
from sikt.errors import SiktError
from sikt.logs.cells.text import clean
from sikt.logs.write import table_bytes
from tests.logs.helpers import EXPORTS, column, read

# SIKT_EXAMPLES=5000 searches harder, and at random.
search = settings(
    max_examples=int(os.environ.get("SIKT_EXAMPLES", 80)),
    derandomize="SIKT_EXAMPLES" not in os.environ,
    deadline=None,
    database=None,
)
START = datetime(2026, 9, 14, 9, 0, 1)
labels = st.one_of(
    st.sampled_from(
        ["007", "7", "NA", "4.10", "=1+2", "'=x", "-3", "@a", 'say "hi", ok', "a;b", "a\nb", "a\tb", "<b>"]
    ),
    st.text(
        st.characters(categories=["L", "N", "P", "S", "Zs"], exclude_characters="~"), min_size=1, max_size=8
    ),
).filter(lambda text: clean(text) == text)
# Runs of white space in a name are closed up.
names = labels.map(lambda text: " ".join(text.split()))
answers = st.lists(
    st.tuples(
        names,
        labels,
        st.none() | labels,
        st.none() | st.integers(1, 3999).map(lambda n: n / 4),
        st.booleans(),
    ),
    min_size=1,
    max_size=8,
)
HEADERS = [
    ["stu_id", "q_id", "k_id", "use_time", "is_right", "ts"],
    ["user_id", "problem_id", "skill_name", "Duration (sec)", "correct", "timestamp"],
    ["Student Name", "Question", "KC", "Seconds", "Result", "Date"],
]
CODINGS = [("0", "1"), ("FALSE", "TRUE"), ("no", "Yes"), ("Incorrect", "Correct"), ("1/2", "2/2")]
DATES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%y %I:%M:%S %p",
    "%d %B %Y %H:%M:%S",
]


@st.composite
def containers(draw, rows):
    kind = draw(st.sampled_from(["csv", "xlsx", "jsonl", "parquet"]))
    if kind == "jsonl":
        return "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]).encode()
    if kind == "parquet":
        return table_bytes(pd.DataFrame(rows[1:], columns=rows[0]), "parquet")
    rows = [[f"'{cell}" if cell and cell.startswith("'=") else cell for cell in row] for row in rows]
    rows = (
        draw(st.sampled_from([[], [["Autumn term"], []]]))
        + rows
        + draw(st.sampled_from([[], [[], ["The end"]]]))
    )
    if kind == "xlsx":
        return quizzes.as_xlsx({"Sheet": rows})
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    data = quizzes.as_csv(rows, delimiter=draw(st.sampled_from(",;\t|")), quoting=quoting)
    data = data.decode().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return gzip.compress(data) if draw(st.booleans()) else data


@search
@given(
    answers,
    st.sampled_from(HEADERS),
    st.sampled_from(CODINGS),
    st.sampled_from(DATES),
    st.sampled_from(".,"),
    st.data(),
)
def test_any_spelling_reads_back_the_same(answers, header, coding, dates, decimal, data):
    times = [START + timedelta(hours=7 * i) for i in range(len(answers))]
    rows = [
        [who, what, skill, took and str(took).replace(".", decimal), coding[right], time.strftime(dates)]
        for (who, what, skill, took, right), time in zip(answers, times, strict=True)
    ]
    order = data.draw(st.permutations(range(6)))
    table = [[row[i] for i in order] for row in (header, *data.draw(st.permutations(rows)))]
    log = read(("log", data.draw(containers(table))))
    found = zip(*(column(log, name) for name in HEADERS[0]), strict=True)
    assert list(found) == [(*answer, str(time)) for answer, time in zip(answers, times, strict=True)]


@search
@given(answers, st.data(), st.sampled_from(["csv", "parquet"]))
def test_a_converted_log_reads_back_as_itself(answers, data, kind):
    times = st.none() | st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)) | st.just(START)
    frames = [pd.DataFrame([(*a, data.draw(times)) for a in answers], columns=HEADERS[0]) for _ in range(2)]
    log = read(*frames)
    pd.testing.assert_frame_equal(read((f"out.{kind}", table_bytes(log.frame, kind))).frame, log.frame)


@search
@given(
    st.sampled_from(
        [quizzes.moodle, quizzes.google_forms, quizzes.canvas, quizzes.microsoft_forms, quizzes.kahoot]
    ),
    st.lists(st.lists(st.booleans(), min_size=3, max_size=3), min_size=1, max_size=4),
)
def test_a_quiz_reads_back_from_any_tool(writer, marks):
    attempts = [
        quizzes.Attempt(name, START + timedelta(minutes=i), right, [5, 6, 7])
        for i, (name, right) in enumerate(zip(quizzes.PUPILS[2:], marks, strict=False))
    ]
    log = read(("quiz", writer(["1/2 + 1/4?", 'Say "why", [briefly]', "Name a gas"], attempts)))
    assert log.frame.groupby("stu_id")["is_right"].agg(list).to_dict() == {a.name: a.right for a in attempts}


SEEDS = [path.read_bytes() for path in sorted(EXPORTS.iterdir())] + [
    b"stu_id,q_id,k_id,use_time,is_right,ts\na,q,A,1.5,1,2026-01-05 09:00:07\n"
    b"a,q,B,1:15,0,14/01/2026 9:00 PM\n",
    b"Name,Date,Q1 /2,Q2,Total\nMax,,2,3,5\nAda,2026-01-05,2,1,3\nBen,2026-01-05,1,,1\n",
    b"order_id,user_id,problem_id,correct,ms_first_response,skill_id\n3,u,p,1,25,1\n3,u,p,1,25,2\n",
    b"user_id,name,item,score,max,order,answer_id,quiz,time,date\n1,A,1,2,2,1,1,x,9:00,1789391100\n",
    b"7,2\n1,2\n5_4,6\n1,0\n1565096190868,1565096190869\nNA\n",
    table_bytes(pd.DataFrame({"user": ["a"], "item": [1], "correct": [True], "ts": [START]}), "parquet"),
]  # fmt: skip
splinters = st.binary(max_size=6) | st.sampled_from(
    [b",", b'"', b"\n", b"\t", b"-", b"1e999", b"99999999999", b":", b"/"]
)


@st.composite
def damaged(draw):
    data = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(splinters) + data[at + draw(st.sampled_from([0, 1, 1, 5, 40, 10**6])) :]
    return data


@settings(search, max_examples=4 * search.max_examples)
@given(st.lists(damaged() | st.binary(max_size=200), min_size=1, max_size=2))
def test_any_bytes_give_a_log_or_a_clear_error(files):
    with suppress(SiktError):
        log = read(*((f"{i}.csv", data) for i, data in enumerate(files)))
        assert log.frame[["stu_id", "q_id"]].notna().all(axis=None)
        assert set(column(log, "is_right")) <= {0, 1}
        assert log.frame["ts"].dropna().is_monotonic_increasing
        assert not (log.frame["use_time"] < 0).any()
        assert str(log.summary)
        assert table_bytes(log.summary.rows())
