import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

import fewest

pytest_plugins = ["pytester"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
    # Explaining a failure traces every line, which takes minutes here.
    phases=set(Phase) - {Phase.explain},
)
# For `pytest --hypothesis-profile=thorough`: other examples on every run, and many more.
settings.register_profile(
    "thorough",
    settings.get_profile("seeded"),
    derandomize=False,
    max_examples=1000,
    print_blob=True,
)
settings.load_profile("seeded")

# A shell starts a background job deaf to Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside models and expected answers, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture
def pytester(pytester, monkeypatch, tmp_path_factory):
    """Unloads only a run's own modules after it, as NumPy and the solvers load once per process."""

    scratch = str(tmp_path_factory.getbasetemp())

    def unload_test_modules(_snapshot):
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(scratch):
                del sys.modules[name]

    snapshot = "_pytest.pytester.SysModulesSnapshot"
    monkeypatch.setattr(f"{snapshot}.restore", unload_test_modules)
    return pytester


@pytest.fixture(scope="session", autouse=True)
def compiled_engine():
    """Otherwise whichever test came first would also get the notice about compiling."""
    fewest.generate({"a": [1, 2], "b": [1, 2]})
