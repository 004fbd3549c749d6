"""Runs the quick scorers of a data folder, and fails where a figure is worse than it has been.

python benchmarks/scores.py DATA
"""

import json
import subprocess
import sys
from pathlib import Path

SHOPS = {"prestashop": 130, "woocommerce": 141, "privatsushi": 46}

# A scorer's command line -> each figure's path in its output -> the range that it must be in.
LIMITS = {
    "urls.py cases/url-pairs.jsonl": {"failed": (0, 0)},
    "extract.py cases/markup.jsonl": {"failed": (0, 0)},
    f"crawl.py {' '.join(f'shops/{shop}' for shop in SHOPS)} --nights 2": {
        "matching.f1": (0.99, 1),
        **{f"{shop}.{x}": (n, n) for shop, n in SHOPS.items() for x in ("found", "priced")},
        **{f"{shop}.{x}": (0, 0) for shop in SHOPS for x in ("surplus", "merged")},
    },
}


def main(data: Path) -> int:
    misses = 0
    for command, limits in LIMITS.items():
        words = [sys.executable, "-B", *f"score/{command}".split()]
        output = subprocess.run(words, cwd=data, stdout=subprocess.PIPE, text=True, check=True)
        last_line = output.stdout.splitlines()[-1]
        print(f"{command}\n  {last_line}")
        for path, (low, high) in limits.items():
            figure = json.loads(last_line)
            for step in path.split("."):
                figure = figure[step]
            if not low <= figure <= high:
                print(f"  MISSED: {path} is {figure}, not within {low} to {high}")
                misses += 1
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
