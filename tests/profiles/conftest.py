import pytest

from conformance.errors import UsageError
from conformance.profiles.loading import load_profile


@pytest.fixture
def refusal(variant):
    def refuse(text):
        path = variant(text)
        with pytest.raises(UsageError) as raised:
            load_profile(path)
        assert str(raised.value).startswith(path)
        return str(raised.value).removeprefix(path)

    return refuse
