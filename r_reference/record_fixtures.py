"""Record what an R source gives for every cross-validation case, in fixtures/lab.json.

python r_reference/record_fixtures.py LAB.R
"""

import hashlib
import json
import sys
from pathlib import Path

from rnnport.atomic import atomic_write
from rnnport.crosscheck.cases import outcomes
from rnnport.crosscheck.session import RLab

FIXTURE = Path(__file__).parent.parent / "fixtures" / "lab.json"


def record(source: Path) -> None:
    side = RLab(source)
    stamp = {"r_version": side.version, "sha256": hashlib.sha256(source.read_bytes()).hexdigest()}
    # One case a line keeps diffs readable. json writes every digit of a double.
    cases = [
        json.dumps({"function": function, "case": case, "value": value.tolist()})
        for function, case, value, _ in outcomes(side)
    ]
    with atomic_write(FIXTURE) as file:
        file.write(f'{{"stamp": {json.dumps(stamp)},\n"cases": [\n'.encode())
        file.write(",\n".join(cases).encode() + b"\n]}\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    record(Path(sys.argv[1]))
