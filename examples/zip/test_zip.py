"""Whatever zipfile writes, it must read back. Run this with `pytest examples/zip`."""

import io
import random
import zipfile

import fewest

CONTENTS = {"empty": b"", "text": b"fewest " * 5000, "random": random.Random(0).randbytes(70_000)}


class Unseekable(io.BytesIO):
    """Like a socket or a pipe, which makes zipfile write each size after its data."""

    def seek(self, *_):
        raise io.UnsupportedOperation


@fewest.parametrize("zip.yaml")
def test_round_trip(
    method, level, block_size, mode, target, writer, zip64, name, content, tmp_path
):
    data = CONTENTS[content]
    file = {"path": tmp_path / "a.zip", "memory": io.BytesIO(), "unseekable": Unseekable()}[target]
    expected = {name: data}
    if mode == "a":
        expected["earlier"] = b"kept"
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("earlier", b"kept")

    compression = getattr(zipfile, f"ZIP_{method.upper()}")
    effort = level or block_size  # both are None where the method has no such setting
    with zipfile.ZipFile(file, mode, compression, compresslevel=effort and int(effort)) as archive:
        if writer == "writestr":
            archive.writestr(name, data)
        elif writer == "write":
            (tmp_path / "source").write_bytes(data)
            archive.write(tmp_path / "source", name)
        else:
            with archive.open(name, "w", force_zip64=zip64 == "forced") as member:
                member.write(data)

    with zipfile.ZipFile(file if target == "path" else io.BytesIO(file.getvalue())) as archive:
        assert {each: archive.read(each) for each in archive.namelist()} == expected
        assert archive.getinfo(name).compress_type == compression
