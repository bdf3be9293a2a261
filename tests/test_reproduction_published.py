import subprocess
import sys

import pytest

from benchmarks.publish_reproduction import PAGE, results_markdown
from sikt.reproduce.findings import findings
from sikt.reproduce.published import FOLDER, published
from sikt.reproduce.setting import small
from sikt.wording.reproduction import sections


def test_the_docs_show_the_shipped_figures():
    assert results_markdown(published()) in PAGE.read_text(encoding="utf-8")


def test_the_shipped_figures_are_aggregates_of_todays_small_setting():
    results = published()
    assert results.setting == small(len(results.logs))
    assert {path.stem for path in FOLDER.glob("*.csv")} == set(results.ours)
    assert not any("stu_id" in table for table in results.ours.values())


def test_the_papers_figures_read_as_printed():
    paper = {section.key: section.paper for section in sections(published())}
    assert paper["table4"].loc["SIKT", ["A09", "Parameters"]].tolist() == ["80.73 / 72.31", "57.2 k"]
    assert paper["table7"].loc["student", "Eedi"] == "67.18 (−11.14)"


@pytest.mark.parametrize(
    ("change", "verdict", "evidence"),
    [(0, "held", "4 of 5 logs (not EN)"), (-0.03, "partly held", "2 of 5"), (-0.1, "did not hold", "0 of 5")],
)
def test_a_verdict_follows_the_tables(change, verdict, evidence):
    results = published()
    table = results.paper["table4"].copy()
    table.loc[table["model"] == "sikt", "auc"] += change
    first = findings(results.ours | {"table4": table}, results.paper).iloc[0]
    assert first["verdict"] == verdict and evidence in first["evidence"]
    assert first["evidence"].endswith("in the paper, 4 of 5.")


def test_reading_them_does_not_load_torch():
    code = "import sys, sikt.reproduce.published as p; p.published().findings; exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
