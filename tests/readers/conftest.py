import pytest

from onrecord.readers import read


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def turns(write):
    """The speaker and text of each speech in a file with this content."""

    def turns(content, name="record.txt", **options):
        return [(s.speaker, s.text) for s in read(write(name, content), **options).speeches]

    return turns
