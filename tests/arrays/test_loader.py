import os
from importlib.metadata import version

import pytest

from fewest.core.progress import COMPILING, listening
from fewest.engines.covering_arrays.native import loader


@pytest.fixture
def load(monkeypatch, tmp_path):
    """Fetches the object code from an empty cache, and returns it with what the user was told."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(loader, "_compile", lambda: b"machine code")

    def fetch():
        said = []
        with listening(lambda stage, _done: said.append(stage)):
            return loader._object_code(), said

    return fetch


def test_only_the_first_run_compiles_and_it_says_so(load):
    assert load() == (b"machine code", [COMPILING])
    assert load() == (b"machine code", [])


def test_a_damaged_file_is_compiled_again(load, tmp_path):
    load()
    (saved,) = tmp_path.glob("fewest/*.o")
    saved.write_bytes(saved.read_bytes()[:-1])
    assert load() == (b"machine code", [COMPILING])


def test_nowhere_to_save_is_no_error(load, tmp_path):
    (tmp_path / "fewest").write_text("a file where the folder should be")
    assert load() == (b"machine code", [COMPILING])


def test_a_missing_kernel_is_an_error():
    with pytest.raises(RuntimeError, match="no kernel absent"):
        loader.address_of("absent")


def test_each_build_is_compiled_and_kept(load, monkeypatch):
    for build, said in [("fast", [COMPILING]), ("checked", [COMPILING]), ("fast", [])]:
        monkeypatch.setattr(loader, "BUILD", build)
        assert load()[1] == said


def test_another_version_of_numba_compiles_again(load, monkeypatch):
    assert version("numba").encode() in loader._numba_version()
    load()
    monkeypatch.setattr(loader, "_numba_version", lambda: b"another")
    assert load()[1] == [COMPILING]


def test_only_files_that_are_long_unused_are_removed(load, monkeypatch, tmp_path):
    load()
    (in_use,) = tmp_path.glob("fewest/*.o")
    unused, recent, foreign = map(in_use.with_name, ["engine-1.o", "engine-2.o", "other.o"])
    for file in unused, recent, foreign:
        file.touch()
    for file in in_use, unused, foreign:
        os.utime(file, (0, 0))
    load()
    monkeypatch.setattr(loader, "_numba_version", lambda: b"another")
    load()
    assert [file.exists() for file in (in_use, unused, recent, foreign)] == [
        True,
        False,
        True,
        True,
    ]
