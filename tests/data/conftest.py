import pytest

from paraos_dask.data import delimited
from paraos_dask.data.reading import Reading, read_table


@pytest.fixture(params=["small", "large"])
def read_text(request, tmp_path, monkeypatch):
    """Read text from a file, once as small files are read and once as large ones are."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "SMALL_FILE", 1)
        monkeypatch.setattr(delimited, "GLANCE", 15)

    def read(text, kind="mixed", name="table.csv", targets=None, **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, Reading(**options), kind, targets)

    return read
