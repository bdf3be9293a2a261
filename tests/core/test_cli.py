import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import sikt
from sikt.cli import main
from sikt.paths import ROOT, SAMPLES
from sikt.schema import COLUMNS, FEATURES, PAPER_ABLATIONS, PLAYERS
from tests.awkward import AWKWARD

CLASS = str(SAMPLES / "class.csv")
PROMISED = {
    "convert": [*COLUMNS],
    "predict": [*COLUMNS, "p_correct"],
    "forecast": ["stu_id", "k_id", "p_correct", "n_answers", "band"],
    "explain": [
        "source",
        "row",
        "stu_id",
        "q_id",
        "p_correct",
        "base_value",
        *(f"shap_{name}" for name in PLAYERS),
    ],
    "ablate": ["removed", "auc", "acc", "delta_auc", "delta_low", "delta_high"],
    "evaluate": ["model", "auc", "acc", "log_loss", "brier", "ece"],
}


@pytest.fixture
def table(tmp_path):
    def run(*words):
        assert main([*map(str, words), "-o", str(tmp_path / "out.csv")]) == 0
        return pd.read_csv(tmp_path / "out.csv")

    return run


@pytest.mark.parametrize("name", AWKWARD)
def test_every_verb_writes_its_columns_for_awkward_logs(name, table, tmp_path, capsys):
    log = tmp_path / "log.csv"
    AWKWARD[name].to_csv(log, index=False)
    for verb, columns in PROMISED.items():
        assert list(table(verb, log))[: len(columns)] == columns
    assert main(["report", str(log), "-o", str(tmp_path / "r.html")]) == 0
    assert main(["train", str(log), "-o", str(tmp_path / "m"), "--epochs", "1"]) == (
        2 if name in ("one answer", "one student") else 0
    )
    assert capsys.readouterr().out == ""


def test_predict_equals_the_library_and_leads_back_to_the_file(table, scored):
    out = table("predict", CLASS, "--features")
    np.testing.assert_allclose(out.p_correct, scored.p)
    np.testing.assert_allclose(out[list(FEATURES)], scored.side)
    assert pd.read_csv(CLASS).q_id[out.row - 2].tolist() == out.q_id.tolist()


def test_explained_rows_add_up(table):
    out = table("explain", CLASS, "--cases", 30, "--exact", "--model", "paper")
    assert len(out) == 30
    np.testing.assert_allclose(
        out.base_value + out.filter(like="shap_").sum(axis=1), out.p_correct, atol=1e-5
    )


def test_ablate_and_forecast_take_their_options(table):
    assert tuple(table("ablate", CLASS).removed) == PAPER_ABLATIONS
    assert table("ablate", CLASS, "--remove", "q_mt+ability").removed.tolist() == ["none", "q_mt+ability"]
    assert set(table("forecast", CLASS, "--cuts", 0, 0, "--evidence", 0).band) == {"secure"}


def test_a_trained_model_is_used_by_its_folder(table, tmp_path):
    assert main(["train", CLASS, "-o", str(tmp_path / "mine"), "--epochs", "1"]) == 0
    assert table("evaluate", CLASS, "--model", tmp_path / "mine").model[0] == "mine"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["predict", "absent.csv", "-o", "out.csv"], "absent.csv"),
        (["predict", CLASS, "-o", "out.txt"], ".csv or .parquet"),
        (["predict", CLASS, "-o", "out.csv", "--model", "absent"], "no model here"),
        (["report", CLASS, "-o", "out.html", "--student", "Nobody"], "Nobody"),
        (["ablate", CLASS, "-o", "out.csv", "--remove", "luck"], "luck"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(words) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_the_input_is_never_overwritten(tmp_path):
    log = tmp_path / "log.csv"
    log.write_bytes(before := (SAMPLES / "class.csv").read_bytes())
    assert main(["forecast", str(log), "-o", str(log)]) == 2
    assert log.read_bytes() == before


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, **options)


def test_help_imports_nothing_heavy():
    code = "import sys; from sikt.cli import build_parser; build_parser().format_help(); print(*sys.modules)"
    loaded = set(python(code, check=True).stdout.split())
    assert "sikt.cli" in loaded
    assert not loaded & {"numpy", "pandas", "torch", "streamlit"}


def test_a_full_disk_leaves_the_old_output_and_model_whole(tmp_path):
    out, model = tmp_path / "out.csv", tmp_path / "model.safetensors"
    for path in (out, model):
        path.write_text("old")
    code = f"""
import sikt
from sikt.cli import main
print(main(["convert", {CLASS!r}, "-o", {str(out)!r}]))
sikt.load_model().save({str(tmp_path)!r})
"""
    done = python(code, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert done.stdout == "2\n"
    assert done.stderr.count("cannot be written") == 2
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {out: "old", model: "old"}


def test_a_kill_during_a_write_leaves_the_old_output_whole(tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("old")
    code = f"""
import os, signal
from sikt.paths import replacing
with replacing({str(out)!r}) as scratch:
    scratch.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert python(code).returncode == -9
    assert out.read_text() == "old"


def test_public_names_resolve():
    assert all(callable(getattr(sikt, name)) for name in sikt.__all__)
