import pytest

from tests.reading.files import Read


@pytest.fixture
def write(tmp_path):
    def write(content, name="readings.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, name="readings.csv", **options: Read(write(content, name), **options)
