"""Containers, limits and writing."""

import argparse
import gzip
import io
import os
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from sample_data.make_quizzes import as_xlsx
from sikt.cli.reading import add_reading_options, read_from
from sikt.errors import SiktError
from sikt.logs import limits, write
from sikt.logs.write import table_bytes, write_table
from tests.logs.helpers import EXPORTS, column, read, refusal, upload

TEXT = "student,question,correct\nJosé García,q1,1\nHélène,q1,0\n"
ROWS = [line.split(",") for line in TEXT.splitlines()]


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        *(TEXT.replace("\n", end).encode() for end in ("\r", "\r\n", ",\n", "\n\n")),
        TEXT.replace(",", ", ").replace("q1", '"q1"').encode(),
        ("sep=;\n" + TEXT.replace(",", ";")).encode(),
        (f"Marks, autumn\nExported by,Ms Roe\n\n{TEXT},,\nTotal,,1\nPrinted on Monday\n").encode(),
        gzip.compress(TEXT.encode()),
        zipped(
            {
                "term/a.csv.gz": gzip.compress(TEXT.encode()),
                "__MACOSX/._a.csv": "x",
                "README.txt": "x",
                "a.pdf": "x",
            }
        ),
        as_xlsx({"Notes": [["Made by", "me"]], "Marks": [["Title"], [], *([None, *row] for row in ROWS)]}),
    ],
    ids=lambda data: f"{len(data)} bytes",
)
def test_containers(data):
    log = read(("any.name", data))
    assert (column(log, "stu_id"), column(log, "is_right")) == (["José García", "Hélène"], [1, 0])


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    assert column(read('Title\n\nstudent,item,correct\na,"two\nlines",1\n\nb,5" nail,0\n'), "row") == [4, 6]
    assert column(read(("a.xlsx", as_xlsx({"S": [[], [], *ROWS]}))), "row") == [4, 5]


def test_a_late_accent_in_a_long_file():
    data = ("student,question,correct\n" + "someone,q1,1\n" * 20_000 + "José García,q1,1\n").encode("cp1252")
    assert column(read(("a.csv", data)), "stu_id")[-1] == "José García"


def test_each_sheet_of_a_gradebook_is_a_quiz():
    sheet = [["Name", "Q1", "Q2"], ["Ada", 1, 0], ["Ben", 1, 1]]
    book = ("book.xlsx", as_xlsx({"One": sheet, "Two": sheet}))
    assert set(column(read(book), "k_id")) == {"book One", "book Two"}
    assert len(read(book, sheet="Two")) == 4
    assert "Its sheets are 'One', 'Two'" in refusal(book, sheet="Three")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "it is empty"),
        (b"stu_id,q_id,is_right\n", "no answers"),
        (b"%PDF-1.7", "a PDF"),
        (b"PAR1 cut short", "damaged Parquet"),
        (gzip.compress(TEXT.encode())[:-9], "damaged"),
        (zipped({"a.pdf": "x"}), "no table"),
        (zipped({"[Content_Types].xml": "x"}), "not a readable Excel"),
        (b'{"a": 1}\n{"a": \n', "line 2"),
        (b"[{}," + b"[" * 100_000, "nested too deeply"),
        (b"student,item,correct\na,q,1\nRoe, Sam,q,1\n", "row 3: it has more cells"),
        (b'student,item,correct\na,q,1\nb,q,"1\nc,q,1\n', "row 3: a quotation mark"),
        (b"student,item,correct\na," + b"q" * 200_000 + b",1\n", "row 2: a cell is longer"),
        (b"x," * 6000 + b"\n", "limit is 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(data, words):
    message = refusal(("mine.csv", data))
    assert "mine.csv" in message
    assert words in message


def test_a_missing_file(tmp_path):
    assert "cannot be opened" in refusal(tmp_path / "nope.csv")


def test_limits(monkeypatch):
    assert "limit of 1" in refusal(TEXT, max_answers=1)
    assert "limit of 1" in refusal(
        ("a.parquet", table_bytes(pd.DataFrame({"a": [1, 2]}), "parquet")), max_answers=1
    )
    assert "limit of 5" in refusal(EXPORTS / "kahoot_newer.xlsx", max_answers=5)
    stray = as_xlsx({"S": [*ROWS, *[[]] * 50_000, [None] * 1000 + ["x"]]})
    assert "stray cells" in refusal(("a.xlsx", stray))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    for data in (gzip.compress(bytes(20_000)), zipped({"a.csv": bytes(6000), "b.csv": bytes(6000)})):
        assert "unpacks to more" in refusal(("big", data))


def test_csv_is_inert_and_unknown_is_empty():
    frame = pd.DataFrame({"=a": pd.Categorical(["=1+2", None]), "b": ["@x", "ok"], "c": [-1.5, float("nan")]})
    assert table_bytes(frame).decode("utf-8-sig") == "'=a,b,c\n'=1+2,'@x,-1.5\n,ok,\n"


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(frame, file, *_, **__):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    target = tmp_path / "out.csv"
    target.write_text("old")
    monkeypatch.setattr(write, "_write", fill_the_disk)
    with pytest.raises(SiktError, match="No space"):
        write_table(pd.DataFrame({"a": [1]}), target)
    with pytest.raises(SiktError, match="ending"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "out.xlsx")
    assert (target.read_text(), len(list(tmp_path.iterdir()))) == ("old", 1)


def test_the_command_line_options(tmp_path, capsys):
    path, rows, tags = (tmp_path / name for name in ("log.csv", "rows.csv", "tags.csv"))
    path.write_bytes(upload("who,item,pts,date\nAda,q,2,03/04/2026\nada,r,1,03/05/2026\n,r,1,\n")[1])
    parser = argparse.ArgumentParser()
    parser.add_argument("logs", nargs="+")
    add_reading_options(parser)
    flags = "--column stu_id=who --column is_right=pts --max-points 2 --month-first --merge-student ada=Ada"
    log = read_from(
        parser.parse_args([str(path), *flags.split(), f"--import-summary={rows}", f"--write-skills={tags}"])
    )
    assert (column(log, "stu_id"), column(log, "is_right")) == (["Ada"] * 2, [1, 0])
    assert column(log, "ts")[0] == "2026-03-04 00:00:00"
    assert "3 rows read = 2 used + 0 merged + 1 left out" in capsys.readouterr().err
    assert pd.read_csv(rows).iloc[0][["row", "reason"]].tolist() == [4, "no student"]
    assert pd.read_csv(tags)["q_id"].tolist() == ["q", "r"]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize("kind", ["gzip", "file"])
def test_oversized_input_is_refused_under_a_memory_cap(kind, tmp_path):
    import resource

    path = tmp_path / "big.csv"
    with path.open("wb") as file:
        if kind == "gzip":
            file.write(gzip.compress(b"a,b,1\n" * 2**22) * 200)
        else:
            file.truncate(limits.FILE_BYTES + 1)
    done = subprocess.run(
        [sys.executable, "-m", "sikt", "convert", path, "-o", tmp_path / "out.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "than the limit" in done.stderr
