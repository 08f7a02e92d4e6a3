"""Record an R source's answers to the cases of `rnnport validate`, in fixtures/lab.jsonl.

python r_reference/record_lab.py LAB.R
"""

import sys
from pathlib import Path

from rnnport.crosscheck.record import Recorder
from rnnport.crosscheck.validation import lab_session, validate

RECORD = Path(__file__).parent.parent / "fixtures" / "lab.jsonl"

if len(sys.argv) != 2:
    sys.exit(__doc__)
session = lab_session(Path(sys.argv[1]))
RECORD.unlink(missing_ok=True)
validate(Recorder(RECORD, session))
