import os
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "tanh_dropout"


def without_r(folder):
    bare = {name: value for name, value in os.environ.items() if name != "R_HOME"}
    code = "import sys, pytest; sys.modules['rpy2'] = None; sys.exit(pytest.main())"
    options = {"cwd": folder, "env": bare | {"PATH": ""}, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-c", code], **options)


def test_the_example_runs_from_its_record_until_the_r_file_changes(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "example")
    done = without_r(folder)
    assert " 5 passed" in done.stdout, done.stdout
    with (folder / "network.R").open("a") as file:
        file.write("tanh <- sin\n")
    done = without_r(folder)
    assert done.returncode != 0
    assert "network.R has changed" in done.stdout
