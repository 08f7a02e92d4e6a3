"""Record an R source's answers to the cases of `rnnport validate`, in fixtures/lab.jsonl.

python r_reference/record_lab.py LAB.R
"""

import shutil
import sys
import tempfile
from pathlib import Path

from rnnport.crosscheck.record import Recorder
from rnnport.crosscheck.session import Session
from rnnport.crosscheck.validation import EXPERIMENT, validate

RECORD = Path(__file__).parent.parent / "fixtures" / "lab.jsonl"

if len(sys.argv) != 2:
    sys.exit(__doc__)
# A record names each file by its path from the first. In one folder, those are bare names.
with tempfile.TemporaryDirectory() as folder:
    session = Session([Path(shutil.copy(file, folder)) for file in (sys.argv[1], EXPERIMENT)])
    RECORD.unlink(missing_ok=True)
    validate(Recorder(RECORD, session))
