"""A template that is one expression takes that expression's type, however it is written."""

import pytest

from conformance.profiles.templates import fill


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ ['{{', n] }}", ["{{", 2]),
        ("{{ {'note': '{{ mine }}'} }}", {"note": "{{ mine }}"}),
        ("{{ {'a': {'b': n}} }}", {"a": {"b": 2}}),
        ("{{ n if '}}' else none }}", 2),
        ("{{- n -}}", 2),
        ("{{ [n,\r\n n] }}\n", [2, 2]),  # YAML's `>` and `|`
        (" {{ n > 1 }} ", True),
        ("{# why #}{{ n }}", 2),
        ("{{ none if '{{' else n }}\n", None),
    ],
)
def test_one_expression_keeps_its_type(template, value):
    assert fill(template, {"n": 2}) == value


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ n }}{{ n }}", "22"),
        ("{{ n }} {{ n }}", "2 2"),
        ("{{ n }}s", "2s"),
        ("{{ n | string }}\n", "2\n"),
        ("{{ '{{ n }}' }}", "{{ n }}"),
        ("{% if n %}{{ n }}{% endif %}", "2"),
        ("{% raw %}{{ n }}{% endraw %}", "{{ n }}"),
    ],
)
def test_any_other_template_gives_text(template, text):
    assert fill(template, {"n": 2}) == text


def test_a_key_that_gives_a_list_is_refused(refusal):
    assert "a key cannot be a list" in refusal("job: {manifest: {spec: {'{{ workRoles }}': 1}}}")
