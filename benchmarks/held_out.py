"""Score the shipped model's training sets, each with a model that was trained without it.

python -m training DATA --held-out DIR
python benchmarks/held_out.py DATA DIR
"""

import subprocess
import sys
from pathlib import Path

from training.labelled import CLUSTERED


def main(data: Path, models: Path) -> None:
    def score(folder: Path, model: Path) -> None:
        scorer = [sys.executable, "-B", data / "score" / "match.py"]
        subprocess.run([*scorer, folder, "--", "--model", model], check=True)

    for name in CLUSTERED:
        model, tuned = models / f"{name}.json", models / f"{name}-pairs.json"
        score(data / "matching" / name, model)
        pairs = data / "matching" / f"{name}-pairs"
        train = [sys.executable, "-m", "shopsift", "train", pairs / "offers.csv.gz"]
        labels = ["--labels", pairs / "pairs-train.csv.gz"]
        subprocess.run([*train, *labels, "--model", model, "-o", tuned], check=True)
        score(pairs, tuned)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
