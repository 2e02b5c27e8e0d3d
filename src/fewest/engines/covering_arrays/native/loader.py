"""Finds the engine's object file, compiling it if need be, and maps it into this process."""

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from time import time
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from fewest.core.progress import COMPILING, report_progress
from fewest.engines.covering_arrays.native.language import BUILD

SOURCES = Path(__file__).resolve().parents[1]
CHECKSUM_BYTES = 4
# Several versions of Fewest may share a cache folder, so only a file that none uses is removed.
UNUSED_SECONDS = 30 * 24 * 60 * 60

_loading = Lock()


def address_of(name: str) -> int:
    with _loading:
        address = int(_loaded().get_function_address(name))
    if not address:
        raise RuntimeError(f"The compiled engine has no kernel {name}.")
    return address


def host_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=3,
        reloc="static" if target.name.startswith("x86") else "default",
        codemodel="jitdefault",
        jit=True,
    )


@cache
def _loaded() -> Any:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(_object_code()))
    engine.finalize_object()
    return engine


def _object_code() -> bytes:
    name = f"engine-{_fingerprint()}.o"
    for folder in _cache_folders():
        with suppress(OSError):
            saved = (folder / name).read_bytes()
            code = saved[CHECKSUM_BYTES:]
            if code and saved[:CHECKSUM_BYTES] == _checksum(code):
                # The time of last change serves as that of last use. The folder may be read-only.
                with suppress(OSError):
                    os.utime(folder / name)
                return code
    report_progress(COMPILING)
    code = _compile()
    for folder in _cache_folders():
        # The checksum makes a file that is cut short, or still being written, count as missing.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(_checksum(code) + code)
            _remove_unused(folder)
            break
    return code


def _remove_unused(folder: Path) -> None:
    for file in folder.glob("engine-*.o"):
        with suppress(OSError):
            if file.stat().st_mtime < time() - UNUSED_SECONDS:
                file.unlink()


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(CHECKSUM_BYTES)


def _fingerprint() -> str:
    from hashlib import sha256

    digest = sha256(f"{BUILD} {llvmlite.__version__} {llvm.get_process_triple()}".encode())
    digest.update(_numba_version())
    digest.update(llvm.get_host_cpu_features().flatten().encode())
    for source in sorted(SOURCES.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:24]


def _numba_version() -> bytes:
    """The file that states it. Importing Numba, or even importlib.metadata, would slow each run."""
    spec = find_spec("numba")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'numba'")
    return Path(spec.origin).with_name("_version.py").read_bytes()


def _cache_folders() -> Iterator[Path]:
    """The places where Numba itself would keep compiled code, in its order."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen) / "fewest"
        return
    yield SOURCES / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("fewest")


def _compile() -> bytes:
    """Compile in a child, so that its Numba settings and the user's never meet."""
    import subprocess

    environment = {key: text for key, text in os.environ.items() if not key.startswith("NUMBA_")}
    # Optimising once, after linking, is much quicker than doing so function by function.
    environment["NUMBA_OPT"] = "0"
    environment["FEWEST_KERNELS"] = BUILD
    environment["PYTHONPATH"] = os.pathsep.join([str(SOURCES.parents[2]), *filter(None, sys.path)])
    command = [sys.executable, "-P", "-m", "fewest.engines.covering_arrays.native.compiler"]
    child = subprocess.run(command, env=environment, capture_output=True, check=False)
    if child.returncode:
        raise RuntimeError(f"The engine did not compile:\n{child.stderr.decode(errors='replace')}")
    return child.stdout
