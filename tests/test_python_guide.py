import re

import matplotlib

from sikt.paths import ROOT


def test_the_examples_run_in_order(tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)

    assert names["predictions"]["p_correct"].equals(names["scored"].frame["p_correct"])
    assert names["features"].shape == (len(names["log"]), 14)
    assert names["chance"] > names["weakest"]["p_correct"]
    assert names["mine"].parameters == names["model"].parameters
    assert {path.name for path in tmp_path.iterdir()} == {
        "force.html",
        "fractions.html",
        "class.html",
        "my_model",
    }
