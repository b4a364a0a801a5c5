import pytest
import yaml
from jsonschema import Draft202012Validator

from conformance.assets import PROFILES
from conformance.authoring.editor_schema import profile_schema
from conformance.profiles.loading import shipped_names

VALIDATOR = Draft202012Validator(profile_schema())


def test_it_is_a_schema_that_every_shipped_profile_fits():
    VALIDATOR.check_schema(VALIDATOR.schema)
    for name in shipped_names():
        VALIDATOR.validate(yaml.safe_load((PROFILES / f"{name}.yaml").read_text()))


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("extends: reference", True),
        ("{extends: reference, roles: {Worker: {min: 1}, Server: null}, features: {ttl: null}}", True),
        ("title: Nothing else", False),
        ("{extends: reference, statuss: {}}", False),
        ("{extends: reference, roles: {Worker: {does: idle}}}", False),
        ("{extends: reference, features: {teleport: {source: here}}}", False),
        ("{extends: reference, contract: {success: [{replicas: first}]}}", False),
    ],
)
def test_a_child_may_omit_keys_and_may_not_invent_them(text, fits):
    assert VALIDATOR.is_valid(yaml.safe_load(text)) is fits
