import re

from helpers import ROOT


def test_no_test_imports_a_benchmark():
    """The benchmarks borrow from the tests, by links, and not the other way round."""
    own = [
        file.stem for file in (ROOT / "benchmarks").glob("*.py") if not (ROOT / "tests/support" / file.name).exists()
    ]
    statement = re.compile(rf"^\s*(from|import) (benchmarks|{'|'.join(own)})\b", re.MULTILINE)
    for file in (ROOT / "tests").rglob("*.py"):
        assert not file.is_symlink()
        assert not statement.search(file.read_text(encoding="utf-8")), file
