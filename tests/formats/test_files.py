import errno
import os
import stat

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fewest import FewestError, LimitError, UsageError
from fewest.formats import files
from fewest.formats.files import decode, read_text, require_writable, write_file, writing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")
words = st.sampled_from(["é", "Größe", "€", "±5", "°C", "½", "“x”", "§", "a", "ÄÖÜ", "¿qué?"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@given(text=st.lists(words, max_size=4).map(", ".join))
@example(text="a: ½")
@example(text="")
def test_short_text_comes_out_right_in_each_usual_encoding(encoding, text):
    assert decode(text.encode(encoding), None) == text


def test_line_ends_become_newlines():
    assert decode(b"a\r\nb\rc\n", None) == "a\nb\nc\n"


def test_an_encoding_can_be_named():
    assert decode("日本".encode("shift_jis"), None, "shift_jis") == "日本"
    with pytest.raises(FewestError, match="not text in ascii"):
        decode("é".encode(), "m", "ascii")
    with pytest.raises(UsageError, match="not a known text encoding"):
        decode(b"a", "m", "klingon")


@pytest.mark.parametrize("data", [b"\x81\x90\xff", b"a\0b\0", b"\x89PNG\r\n\x1a\n\0\0"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(FewestError, match=r"m: This is not text.*with encoding"):
        decode(data, "m")


def test_a_missing_file_names_its_neighbour(tmp_path):
    (tmp_path / "model.yaml").touch()
    with pytest.raises(FewestError, match=r"no such file. Did you mean 'model.yaml'"):
        read_text(tmp_path / "modle.yaml")


def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 3)
    (tmp_path / "m").write_text("four")
    with pytest.raises(LimitError):
        read_text(tmp_path / "m")


@posix_only
def test_writing_keeps_the_link_and_the_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_file(link, "new")
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o640)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_file(tmp_path / "pipe", "rows")
    assert os.read(reader, 10) == b"rows"
    os.close(reader)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), FewestError)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, fault, raised):
    (tmp_path / "suite").write_text("old")
    with pytest.raises(raised), writing(tmp_path / "suite") as file:
        file.write(b"half")
        raise fault
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("suite", "old")]


@pytest.mark.parametrize(("name", "cause"), [(".", "a folder"), ("none/suite", "no folder")])
def test_a_hopeless_path_is_found_without_writing(tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        require_writable(tmp_path / name)
