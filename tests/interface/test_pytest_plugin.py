import subprocess
import sys
from pathlib import Path

import isowalk as iw

SUITE = """
import isowalk as iw

def uniform(instance, rng):
    with open("seen.txt", "a") as log:
        print(instance.fingerprint, file=log)
    return rng.permutation(instance.n)[: instance.k]

def test_gate():
    iw.assert_correct(uniform, iw.families.kdpps(3), rng=1)
"""


def pytest_run(*arguments):
    return subprocess.run([sys.executable, "-m", "pytest", "-q", *arguments], capture_output=True, text=True)


def test_a_failure_is_readable_saved_and_tried_first():
    Path("test_gate.py").write_text(SUITE)
    result = pytest_run("--isowalk-seed=7", "--isowalk-draws=3000", "-n", "1")
    assert result.returncode == 1
    assert "FAIL: uniform" in result.stdout
    assert "--isowalk-seed=7" in result.stdout
    assert "isowalk replay" in result.stdout
    saved = {iw.read(path).fingerprint for path in Path(".isowalk").rglob("*.json")}
    Path("seen.txt").unlink()
    assert pytest_run().returncode == 1
    assert set(Path("seen.txt").read_text().split()) <= saved


def test_suites_that_do_not_use_it_pay_no_import():
    check = (
        "assert {name for name in sys.modules if name.startswith('isowalk')} == {'isowalk', 'isowalk.pytest_plugin'}"
    )
    Path("test_other.py").write_text(f"import sys\ndef test_other():\n    {check}\n")
    assert pytest_run().returncode == 0
