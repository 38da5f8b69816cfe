"""The detectors on the labelled series of the public corpus, beside its baselines.

The corpus brings its own scorer and baselines. Ours are replayed by `downriver backtest`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import DOWNRIVER
from tests.support.programs import corpus_folder

FOLDER = corpus_folder() / "detectors"
BASELINES = ("z_score", "mad", "mad_weekday_tuned", "elementary", "elementary_weekday")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def scored(name, *command):
    with tempfile.TemporaryDirectory() as folder:
        predictions = Path(folder) / "predictions.jsonl"
        predictions.write_text(output_of(*command, FOLDER / "dev.jsonl"))
        scorer = [sys.executable, "-B", FOLDER / "score.py", "--json"]
        report = json.loads(output_of(*scorer, FOLDER / "dev.jsonl", predictions))
    whole = report["overall"]
    print(
        f"{name:<30}{whole['f1']:>6.3f}{whole['recall']:>8.3f}{whole['precision']:>11.3f}"
        f"{whole['false_alarms_per_1000']:>13.1f}{whole['cold_start_alarms']:>12}"
        f"{report['real']['f1']:>9.3f}"
    )
    return report


def main():
    if not FOLDER.exists():
        print(f"Detectors: skipped, as {FOLDER} is absent. DOWNRIVER_CORPUS names its parent.")
        return
    print(f"{'':<30}{'F1':>6}  recall  precision  false/1,000  cold start  real F1")
    auto = scored("auto", DOWNRIVER, "backtest", "--json")
    for method in ("zscore", "mad", "consensus"):
        scored(method, DOWNRIVER, "backtest", "--json", "--method", method)
    for name in BASELINES:
        scored(f"baseline: {name}", sys.executable, "-B", FOLDER / "baselines.py", name)
    whole = auto["overall"]
    is_met = (
        whole["f1"] >= 0.9
        and whole["false_alarms_per_1000"] <= 1.5
        and whole["cold_start_alarms"] <= 20
        and auto["real"]["f1"] >= 0.87
    )
    sys.exit(None if is_met else "auto misses its goal: F1 0.90, 1.5 false, 20 cold, real F1 0.87")


if __name__ == "__main__":
    main()
