import gzip

import pytest

from samefirm.config import load_config
from samefirm.tables import by_role, open_sources


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def save(content, name="firms.csv"):
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return save


@pytest.fixture
def rows_of():
    """The role table of an input, as tuples."""

    def rows_of(input, **settings):
        (source,) = open_sources([input], load_config(**settings))
        return [tuple(row.values()) for row in by_role(source.read(), source.roles).to_pylist()]

    return rows_of
