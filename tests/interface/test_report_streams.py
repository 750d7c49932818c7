"""Reports written into streams, and what JUnit readers show."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import DIAMOND, GUARD_SECONDS

import isowalk as iw


@pytest.fixture(scope="module")
def failure():
    return iw.verify_samples(DIAMOND, [[0, 1, 4]])


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
@pytest.mark.parametrize("mode", ["w", "a"])
def test_a_log_keeps_what_comes_before_and_after(failure, name, mode):
    with open("log.txt", mode) as log:
        print("before", file=log, flush=True)
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        iw.write_report(failure, name.format(log.fileno()), form="xml")
        print("after", file=log)
    first, *report, last = Path("log.txt").read_text(encoding="utf-8").splitlines()
    assert (first, last) == ("before", "after")
    assert ElementTree.fromstring("\n".join(report)).find(".//failure") is not None


def test_a_fifo_is_written_and_stays_one(failure):
    os.mkfifo("fifo")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("fifo").read_bytes()), daemon=True)
    reader.start()
    iw.write_report(failure, "fifo", form="xml")
    reader.join(GUARD_SECONDS)
    assert b"<failure" in received[0]
    assert Path("fifo").is_fifo()


def test_a_link_to_a_file_still_replaces_the_file(failure):
    Path("report.xml").write_text("earlier")
    Path("link.xml").symlink_to("report.xml")
    iw.write_report(failure, "link.xml")
    assert Path("link.xml").is_symlink()
    assert Path("report.xml").read_bytes().startswith(b"<?xml")


def test_the_command_writes_junit_into_a_pipe_and_appends_its_text_to_a_log(diamond):
    Path("draws.txt").write_text("0 1 4\n")
    Path("log.txt").write_text("earlier\n")
    command = [sys.executable, "-m", "isowalk", "verify", "--samples", "draws.txt", "--instance", diamond]
    with open("log.txt", "a") as log:
        result = subprocess.run([*command, "--junit", "/dev/stdout"], stdout=subprocess.PIPE, stderr=log)
    assert result.returncode == 1
    earlier, _read_instance, _read_draws, verdict, *_ = Path("log.txt").read_text(encoding="utf-8").splitlines()
    assert (earlier, verdict[:4]) == ("earlier", "FAIL")
    element = ElementTree.fromstring(result.stdout).find(".//failure")
    assert element.get("message") in element.text
    assert "isowalk replay" in element.text
