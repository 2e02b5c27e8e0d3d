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
