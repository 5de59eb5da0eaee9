"""Remake the list of contexts that no relevance judge trains on: `python -m benchmarks.rated DIR`.

DIR is the folder of ratings that `benchmarks.relevance` describes.
"""

import json
import sys
from pathlib import Path

from stylejax.evaluation.judges.conversations import RATED, fingerprint

if __name__ == "__main__":
    files = Path(sys.argv[1]).glob("*dailydialog*.jsonl")
    rows = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    if not rows:
        sys.exit(f"{sys.argv[1]} has no ratings of DailyDialog.")
    RATED.write_text("".join(sorted({f"{fingerprint(row['context'])}\n" for row in rows})))
