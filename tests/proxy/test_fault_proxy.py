"""The proxy in front of a real API server, with the test in the operator's place."""

import asyncio
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import count

import pytest

from conformance.kube.client import NAMESPACES, PODS, Api, ApiError, Unreachable
from conformance.model.fault import WriteTrigger
from conformance.model.history import HOLDING_SCHEDULER, Submission
from conformance.model.shape import JobOptions, JobShape
from conformance.proxy.fault_table import FaultTable
from conformance.proxy.frames import PROTOBUF
from conformance.proxy.server import FaultProxy

BINDING = {"metadata": {"name": "pod-1"}, "target": {"name": "nowhere"}}


class Bench:
    def __init__(self, environment, folder):
        self.direct, self.job_client = environment.cluster.api, environment.new_job_client()
        self.namespace = self.job_client.new_namespace()
        self.fault_table = FaultTable(environment.plan.profile.document)
        self.fault_table.observe(self.namespace)
        self.proxy = FaultProxy(self.direct, self.fault_table, folder)
        self.proxy.start()
        self.api = Api(self.proxy.endpoint)
        self.pods = PODS.path(self.namespace)
        self._numbers = count(1)

    def create_pod(self, api=None):
        spec = {"schedulerName": HOLDING_SCHEDULER, "containers": [{"name": "main", "image": "any"}]}
        return (api or self.api).create(self.pods, {"metadata": {"name": f"pod-{next(self._numbers)}"}, "spec": spec})

    def pod_names(self):
        return [pod["metadata"]["name"] for pod in self.direct.items(self.pods)]

    def watch_pods(self, accept):
        query = {"watch": "true", "resourceVersion": self.api.get(self.pods)["metadata"]["resourceVersion"]}
        return self.api.open("GET", self.pods, query=query, headers={"Accept": accept}, stream=True).stream(None)


@pytest.fixture
def bench(reference_environment, tmp_path):
    bench = Bench(reference_environment, tmp_path)
    yield bench
    bench.proxy.close()
    bench.job_client.clear()


@pytest.mark.parametrize("accept", ["application/json", PROTOBUF])
def test_an_answer_passes_byte_for_byte(bench, accept):
    path = PODS.path_of(bench.create_pod())
    direct, proxied = (api.open("GET", path, headers={"Accept": accept}) for api in (bench.direct, bench.api))
    assert (proxied.data, proxied.headers["Content-Type"]) == (direct.data, accept)


def test_it_serves_only_loopback_and_only_the_holder_of_its_certificate(bench):
    assert bench.proxy.endpoint.server.startswith("https://127.0.0.1:")
    with pytest.raises(Unreachable):
        Api(replace(bench.proxy.endpoint, cert_file=None, key_file=None)).get(NAMESPACES.path())


@pytest.mark.parametrize(
    ("effect", "error", "applied", "kills"),
    [
        ("error", ApiError, False, False),
        ("lose-reply", Unreachable, True, False),
        ("crash-before", Unreachable, False, True),
        ("crash-after", Unreachable, True, True),
    ],
)
def test_a_fault_strikes_at_the_nth_write(bench, effect, error, applied, kills):
    killed = threading.Event()
    bench.proxy.on_crash = killed.set
    bench.fault_table.arm(bench.namespace, WriteTrigger(effect, write=2, of="child"))
    bench.create_pod()
    with pytest.raises(error):
        bench.create_pod()
    assert bench.pod_names() == ["pod-1", "pod-2"][: 1 + applied]
    assert len(bench.fault_table.traffic(bench.namespace).strikes) == 1
    if kills:
        assert killed.wait(60)
        with pytest.raises(Unreachable):
            bench.create_pod()  # nothing more from the dying operator
    else:
        assert bench.create_pod()["metadata"]["name"] == "pod-3"


def test_a_throttled_client_that_waits_as_told_gets_through(bench):
    bench.fault_table.arm(bench.namespace, WriteTrigger("throttle"))
    bench.create_pod()
    traffic = bench.fault_table.traffic(bench.namespace)
    assert (traffic.writes, traffic.strikes) == (("child", "child"), ("429 Too Many Requests answers POST pods",))


def test_a_conflict_is_a_real_one(bench):
    shape = JobShape(roles={"Worker": 1}, options=JobOptions(suspend=True))
    submission = Submission(job=1, namespace=bench.namespace, name="job", shape=shape)
    bench.job_client.submit(submission)
    path = bench.job_client.job_path(submission)
    bench.fault_table.arm(bench.namespace, WriteTrigger("conflict"))
    with pytest.raises(ApiError) as refusal:
        bench.api.open("PUT", f"{path}/status", bench.api.get(path))
    assert refusal.value.status == 409
    assert "job-conformance/written-at" in bench.direct.get(path)["metadata"]["annotations"]


@pytest.mark.parametrize("accept", ["application/json", PROTOBUF])
def test_a_held_watch_delivers_nothing_until_it_is_released(bench, accept):
    events = bench.watch_pods(accept)
    bench.fault_table.hold("pods")
    bench.create_pod(bench.direct)
    with ThreadPoolExecutor(1) as pool:
        event = pool.submit(next, events)
        assert not wait([event], timeout=0.3).done
        bench.fault_table.release("pods")
        assert b"pod-1" in event.result(timeout=60)


def test_an_expired_watch_loses_what_was_held_and_ends_with_410(bench):
    events = bench.watch_pods("application/json")
    bench.fault_table.hold("pods")
    bench.create_pod(bench.direct)
    bench.fault_table.expire("pods")
    event = json.loads(b"".join(events))
    assert (event["type"], event["object"]["code"]) == ("ERROR", 410)


def protobuf_fields(data):
    """Numbers and byte strings by field number."""
    stream, found = io.BytesIO(data), {}

    def varint():
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + (varint() << 7)

    while stream.tell() < len(data):
        number, wire_type = divmod(varint(), 8)
        found[number] = stream.read(varint()) if wire_type == 2 else varint()
    return found


def event_in(frame):
    assert int.from_bytes(frame[:4]) == len(frame) - 4
    event = protobuf_fields(frame[4:])
    return event[1], protobuf_fields(event[2])[1]


def status_in(wrapped):
    envelope = protobuf_fields(wrapped.removeprefix(b"k8s\0"))
    status = protobuf_fields(envelope[2])
    return protobuf_fields(envelope[1])[2], status[2], status[4], status[6]


def test_the_410_in_protobuf_decodes_as_the_api_servers_own_events_and_errors_do(bench):
    events = bench.watch_pods(PROTOBUF)
    pod = bench.create_pod(bench.direct)
    assert event_in(next(events))[0] == b"ADDED"
    bench.fault_table.expire("pods")
    kind, wrapped = event_in(b"".join(events))
    assert (kind, status_in(wrapped)) == (b"ERROR", (b"Status", b"Failure", b"Expired", 410))
    real = bench.direct.open("POST", PODS.path_of(pod, "binding"), BINDING, headers={"Accept": PROTOBUF})
    assert status_in(real.data) == (b"Status", b"Success", b"", 201)


def test_closing_it_during_a_write_leaves_nothing_to_be_finalized_later(reference_environment, tmp_path):
    bench, under_way = Bench(reference_environment, tmp_path), threading.Event()

    async def slow_send(*_):
        under_way.set()
        await asyncio.Event().wait()

    bench.proxy._send = slow_send
    with ThreadPoolExecutor(1) as pool:
        write = pool.submit(bench.create_pod)
        assert under_way.wait(60)
        bench.proxy.close()
        assert isinstance(write.exception(60), Unreachable)
    assert asyncio.all_tasks(bench.proxy._loop) == set()


def test_a_scoped_crash_cuts_off_one_namespace_and_kills_nothing(bench):
    kills, elsewhere = [], PODS.path(bench.job_client.new_namespace())
    bench.proxy.on_crash = lambda: kills.append("kill")
    bench.fault_table.observe(bench.namespace, scoped=True)
    bench.fault_table.arm(bench.namespace, WriteTrigger("crash-after"))
    with pytest.raises(Unreachable):
        bench.create_pod()
    with pytest.raises(ApiError, match="503"):
        bench.create_pod()
    assert (bench.pod_names(), bench.api.items(elsewhere), kills) == (["pod-1"], [], [])
    bench.fault_table.reconnect()
    bench.create_pod()
    assert bench.pod_names() == ["pod-1", "pod-3"]


@pytest.mark.parametrize("accept", ["application/json", PROTOBUF])
def test_a_scoped_hold_lets_other_namespaces_pass(bench, accept):
    held, bench.pods = bench.pods, PODS.path()
    events = bench.watch_pods(accept)
    bench.fault_table.hold("pods", bench.namespace)
    other = bench.job_client.new_namespace()
    for path in (held, PODS.path(other)):
        bench.pods = path
        bench.create_pod(bench.direct)
    before = b""
    while other.encode() not in before:
        before += next(events)
    assert bench.namespace.encode() not in before
    bench.fault_table.release("pods", bench.namespace)
    assert any(bench.namespace.encode() in chunk for chunk in events)
