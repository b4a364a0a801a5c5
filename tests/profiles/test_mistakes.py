import pytest

from conformance.errors import UsageError, nearest
from conformance.profiles.departures import departures
from conformance.profiles.loading import load_profile


@pytest.mark.parametrize(
    ("text", "line", "meant"),
    [
        ("titel: Mine", 2, "title"),
        ("status:\n  startTime: a\n  conditonTypes: {}", 4, "conditionTypes"),
        ("status:\r\n  # a comment\r\n\r\n  conditionTypes:\r\n    suceeded: Done", 6, "succeeded"),
        ("roles:\n  Worker:\n    fatall: true", 4, "fatal"),
        ("roles:\n  Worker:\n    does: wrok", 4, "work"),
        ("features:\n  dedline: {source: here}", 3, "deadline"),
        ("contract:\n  success:\n    - roles: [Worker]\n      replica: first", 5, "replicas"),
        ("install:\n  process:\n    comand: [a]", 4, "command"),
    ],
)
def test_a_misspelling_gives_the_file_the_line_and_the_nearest_word(refusal, text, line, meant):
    message = refusal(text)
    assert message.startswith(f", line {line}: ")
    assert message.endswith(f"Did you mean {meant!r}?")


@pytest.mark.parametrize(
    ("text", "line", "key"),
    [
        ("features:\n#  ttl: null", 2, "features"),
        ("policies:\r\n  # two-of-three: null\r\ntitle: Mine", 2, "policies"),
        ("tasks:", 2, "tasks"),
        ("features:\n  ttl: null\n  deadline:\n    # mayBeZero: false", 4, "features.deadline"),
        ("features:\n  ttl:\n    manifest:\n      spec:\n        # ttlSeconds: 1", 5, "features.ttl.manifest.spec"),
        ("roles:\n  Server:\n    # max: 2", 3, "roles.Server"),
        ("status:\n  counts:\n    # failed: status.lost", 3, "status.counts"),
        ("status:\n  completionTime:  # status.ended", 3, "status.completionTime"),
        ("install:\n  args:\n    # - --verbose", 3, "install.args"),
        ("contract: {afterVerdict: }", 2, "contract.afterVerdict"),
        ("status:\n  <<: [{events: }]", 2, "status.events"),
    ],
)
def test_a_bare_key_does_not_remove_what_the_parent_has(refusal, text, line, key):
    message = refusal(text)
    assert message.startswith(f", line {line}: {key}: nothing follows this key")
    assert f"`{key.rpartition('.')[2]}: null`" in message


def test_a_bare_key_in_a_parent_names_the_parent(tmp_path, variant):
    variant("features:")
    (tmp_path / "child.yaml").write_text("extends: mine.yaml")
    with pytest.raises(UsageError, match=r"mine\.yaml, line 2: features: nothing follows"):
        load_profile(str(tmp_path / "child.yaml"))


def test_a_null_that_is_written_out_removes_and_a_bare_key_may_declare_a_variable(variant):
    text = "features: {ttl: null}\npolicies: {two-of-three: ~}\nstatus: {events: null}\nvariables:\n  a:\n  b: null"
    mine, parent = load_profile(variant(text)).document, load_profile("reference").document
    assert parent.features.keys() - mine.features.keys() == {"ttl"}
    assert parent.policies.keys() - mine.policies.keys() == {"two-of-three"}
    assert (mine.status.events, mine.variables) == ({}, {"defect": "none", "a": None, "b": None})


def test_roles_with_no_entry_leave_the_policies(variant):
    mine = load_profile(variant("roles: {\n  # Server: null\n}"))
    assert mine.document.policies == load_profile("reference").document.policies


def test_a_mistake_in_a_parent_names_the_parent(tmp_path, variant):
    parent = variant("\nstatus: {startime: a}")
    (tmp_path / "child.yaml").write_text("extends: mine.yaml\nstatus: {completionTime: b}\n")
    with pytest.raises(UsageError, match=r"line 3: .*'startTime'") as raised:
        load_profile(str(tmp_path / "child.yaml"))
    assert str(raised.value).startswith(parent)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("title: a\ntitle: b", "line 3: the key 'title' is also on line 2"),
        ("job:\n  role:\n    replicas: {{ replicas }}", "Quote a value that starts with {{"),
        ("job:\n\trole: {}", "line 3: not valid YAML"),
        ("job: {role: {replicas: '{{ replica }}'}}", "'replica' is undefined"),
        ("pods: {job: metadata.labels.job-name}", "is not JMESPath"),
        ("status: {conditionTypes: {failed: null}, states: {failed: null}}", "nothing reads the state 'failed'"),
        ("install: {kubernetes: 1.30}", "Put it in quotes"),
        ("contract: {cleanup: ALL}", "line 2: contract.cleanup: 'ALL' is unknown"),
        ("contract:\n  cleanup:\n    failed: al", "line 4: contract.cleanup.failed: 'al' is unknown"),
        ("contract:\n  cleanup:\n    faild: all", "line 4: contract.cleanup.faild: 'faild' is unknown"),
    ],
)
def test_a_mistake_is_explained_before_any_cluster_starts(refusal, text, problem):
    assert problem in refusal(text)


@pytest.mark.parametrize(
    ("text", "lie"),
    [
        ("contract: {success: [{roles: [Coordinator]}]}", "a support role, which never decides success"),
        ("contract: {success: [{roles: [Worker]}, {roles: [Worker, Server]}]}", "a support role"),
        ("contract: {success: [{roles: [Chief]}]}", "is not one of the roles"),
        ("roles: {Worker: {fatal: false}}", "no work role is fatal"),
        ("roles: {Worker: {does: support}}", "no work role is fatal"),
        ("roles: {Worker: {min: 3, max: 2}}", "is below `min`"),
    ],
)
def test_a_lie_is_refused(refusal, text, lie):
    assert lie in refusal(text)


def test_a_lie_that_loads_is_shown_as_a_departure(variant):
    lying = variant("roles: {Coordinator: {does: work}}\ncontract: {success: [{roles: [Coordinator]}]}")
    assert [each.partition(":")[0] for each in departures(load_profile(lying))] == [
        "roles.Coordinator.does",
        "contract.success",
        *(f"policies.{name}" for name in load_profile("reference").contract.policies),
    ]


def test_each_key_that_departs_is_named_once(variant):
    other = variant("status: {counts: {failed: 'status.lost.{{ role }}'}, startTime: null}\npods: {job: spec.hostname}")
    counts, start, job = departures(load_profile(other))
    assert counts.startswith("status.counts.failed: 'status.lost.{{ role }}', where")
    assert start == "status.startTime: nothing, where the shipped profile has 'status.startTime'"
    assert job.startswith("pods.job: 'spec.hostname', where")


_LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        pytest.param("# " + "x" * (1 << 20), "limit of 1 MiB", id="size"),
        pytest.param("title: " + "[" * 100 + "]" * 100, "60 levels of nesting", id="depth"),
        pytest.param(_LAUGHS, "100,000 values", id="aliases"),
        pytest.param("job: &job {manifest: *job}", "names nothing that is complete before it", id="recursion"),
    ],
)
def test_a_file_past_a_limit_is_refused(refusal, text, limit):
    assert limit in refusal(text)


def test_profiles_that_extend_each_other_are_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("extends: b.yaml")
    (tmp_path / "b.yaml").write_text("extends: ./a.yaml")
    with pytest.raises(UsageError, match="Break the circle"):
        load_profile(str(tmp_path / "a.yaml"))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("'1'", "'1' is text, and this key takes a number. Write 1, without quotes."),
        ("v1", "'v1' is text, and this key takes a number. Write 1, without quotes."),
        ("11", "11 is unknown. Use 1."),
    ],
)
def test_a_number_is_never_suggested_in_quotes(refusal, value, message):
    assert refusal(f"schemaVersion: {value}") == f", line 2: schemaVersion: {message}"


def test_no_name_is_suggested_in_place_of_itself():
    assert (nearest("worker", ["worker"]), nearest("worker", ["worker", "workers"])) == ("", " Did you mean 'workers'?")
