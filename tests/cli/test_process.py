"""What only a real process, or a fault in the middle of the work, can show."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import fewest
from fewest.cli import console, main
from fewest.core.progress import COMPILING, report_progress

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

FEWEST = [sys.executable, "-m", "fewest"]
ENDLESS = "tree:\n" + "".join(f"  p{number}: [a, b, c]\n" for number in range(30))


def start(*arguments):
    Path("endless.yaml").write_text(ENDLESS)
    command = [*FEWEST, "generate", "endless.yaml", "-t", "all", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_ends_the_stream_quietly():
    with start() as process:
        assert process.stdout.readline().startswith("p0\tp1")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_writing_leaves_the_old_file_and_no_draft(number, monkeypatch):
    def endless():
        yield "half"
        signal.raise_signal(number)

    Path("out.json").write_text("old")
    monkeypatch.setattr("fewest.formats.outputs.as_json", lambda result: endless())
    with pytest.raises(SystemExit, match=str(128 + number)):
        sys.exit(main(["check", "tree.yaml", "-o", "out.json"]))
    assert Path("out.json").read_text() == "old"
    assert sorted(os.listdir()) == ["machine.yaml", "out.json", "tree.yaml"]


def test_a_full_disk_is_one_message():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*FEWEST, "convert", "tree.yaml"], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert done.stderr == b"Error: Cannot write the output: No space left on device.\n"


def test_a_pipe_gets_utf_8_whatever_the_locale():
    Path("m.pict").write_text("日本: é\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output([*FEWEST, "generate", "m.pict", "-t", "all"], env=environment)
    assert output.decode() == "日本\né\n"


def test_help_imports_no_library_but_click():
    heavy = {"charset_normalizer", "lark", "numpy", "rich", "yaml", fewest.generate.__module__}
    code = f"import sys, fewest.cli; fewest.cli.main(['-h']); assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_time_counts_from_the_start_of_the_process(monkeypatch):
    given = {}
    monkeypatch.setattr("time.monotonic", lambda: 103)
    monkeypatch.setattr(
        sys.modules[fewest.generate.__module__],
        "generate",
        lambda **keywords: given.update(keywords) or fewest.check("tree.yaml"),
    )
    main(["generate", "tree.yaml", "--time", "10"], started=100)
    assert 6 < given["time"] < 7


def test_the_compiling_notice_is_said_once_even_into_a_pipe(capsys):
    with console.showing_progress():
        for stage in COMPILING, COMPILING, "Shrinking":
            report_progress(stage)
    assert capsys.readouterr().err == f"{COMPILING}\n"


def test_long_work_on_a_terminal_shows_a_bar(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr(console, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setenv("TERM", "xterm")
    with console.showing_progress():
        console._bar.get()._timer.join()
        report_progress("Shrinking [x]", 0.5)
    assert "Shrinking [x]" in capsys.readouterr().err
