import pytest

from conformance.errors import UsageError
from conformance.profiles.loading import load_profile


@pytest.fixture
def variant(tmp_path):
    """Writes a profile whose first line extends the reference profile, and gives its path."""

    def write(text):
        (tmp_path / "mine.yaml").write_text(f"extends: reference\n{text}\n")
        return str(tmp_path / "mine.yaml")

    return write


@pytest.fixture
def refusal(variant):
    def refuse(text):
        path = variant(text)
        with pytest.raises(UsageError) as raised:
            load_profile(path)
        assert str(raised.value).startswith(path)
        return str(raised.value).removeprefix(path)

    return refuse
