"""Pods that need a ConfigMap or a Secret, and what any node must make of them."""

from ipaddress import ip_address

from conformance.kube.client import EVENTS, PODS, Kind
from conformance.kube.waiting import wait_until
from conformance.model.shape import JobOptions
from conformance.profiles.workload_pod import workload_pod

MAPS, SECRETS = Kind("v1", "configmaps"), Kind("v1", "secrets")
LATE, EARLY, OPTIONAL = {"name": "late"}, {"name": "early"}, {"optional": True}
FINALIZER = "example.test/keep"


def variable(**source):
    return {"main": {"env": [{"name": "NEEDED", "valueFrom": source}]}}


def variables(**source):
    return {"main": {"envFrom": [source]}}


def volume(**source):
    mount = {"name": "needed", "mountPath": "/needed"}
    return {"main": {"volumeMounts": [mount]}, "pod": {"volumes": [{"name": "needed", **source}]}}


def items(*keys):
    return {"items": [{"key": key, "path": key} for key in keys]}


def refused(message):
    return "Pending", "has an address", "CreateContainerConfigError", message


def unmounted(message):
    return "Pending", "has none", "ContainerCreating", f'MountVolume.SetUp failed for volume "needed" : {message}'


RUNS = ("Running", "has an address")
NEEDS = {
    "nothing": ({}, RUNS),
    "all-of-a-map": (variables(configMapRef=LATE), refused('configmap "late" not found')),
    "all-of-a-secret": (variables(secretRef=LATE), refused('secret "late" not found')),
    "map-key": (
        variable(configMapKeyRef=EARLY | {"key": "late"}),
        refused("couldn't find key late in ConfigMap NAMESPACE/early"),
    ),
    "secret-key": (
        variable(secretKeyRef=EARLY | {"key": "late"}),
        refused("couldn't find key late in Secret NAMESPACE/early"),
    ),
    "empty-value": (variable(configMapKeyRef=EARLY | {"key": "empty"}), RUNS),
    "optional-map": (variables(configMapRef=LATE | OPTIONAL), RUNS),
    "optional-key": (variable(secretKeyRef=EARLY | OPTIONAL | {"key": "late"}), RUNS),
    "init-container": ({"init": {"envFrom": [{"configMapRef": LATE}]}}, refused('configmap "late" not found')),
    "map-volume": (volume(configMap=LATE), unmounted('configmap "late" not found')),
    "secret-volume": (volume(secret={"secretName": "late"}), unmounted('secret "late" not found')),
    "map-item": (
        volume(configMap=EARLY | items("late")),
        unmounted("configmap references non-existent config key: late"),
    ),
    "projected-item": (
        volume(projected={"sources": [{"configMap": EARLY}, {"secret": EARLY | items("late")}]}),
        unmounted("references non-existent secret key: late"),
    ),
    "present-items": (volume(configMap=EARLY | items("empty", "binary")), RUNS),
    "optional-item": (volume(secret={"secretName": "early"} | OPTIONAL | items("late")), RUNS),
    "unused-volume": ({"pod": volume(configMap=LATE)["pod"]}, RUNS),
    "cluster-authority": (volume(configMap={"name": "kube-root-ca.crt"} | items("ca.crt")), RUNS),
}


class Pods:
    def __init__(self, environment):
        self.api, self.job_client = environment.cluster.api, environment.new_job_client()
        self.placement = environment.cluster.access.placement
        self.namespace = self.job_client.new_namespace()

    def create(self, name, needs, **metadata):
        spec = workload_pod(0, "main", JobOptions(), self.placement)["spec"] | needs.get("pod", {})
        (main,) = spec["containers"]
        if "init" in needs:  # as an operator would inject it
            spec["initContainers"] = [main | {"name": "init", "command": ["true"], "env": []} | needs["init"]]
        for key, entries in needs.get("main", {}).items():
            main[key] = [*main.get(key, []), *entries]
        return self.api.create(PODS.path(self.namespace), {"metadata": {"name": name, **metadata}, "spec": spec})

    def put(self, kind, name, **content):
        kind_name = "ConfigMap" if kind is MAPS else "Secret"
        self.api.apply({"apiVersion": "v1", "kind": kind_name, "metadata": {"name": name}, **content}, self.namespace)

    def status(self, name):
        return self.api.get(PODS.path(self.namespace, name))["status"]

    def outline(self, name):
        """None until the pod runs, or says why it does not."""
        status = self.status(name)
        start = status["phase"], "has an address" if status.get("podIP") else "has none"
        containers = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
        if not (waiting := [each["state"]["waiting"] for each in containers if "waiting" in each["state"]]):
            return start if status["phase"] == "Running" else None
        selector = f"involvedObject.name={name},reason=FailedMount"
        events = self.api.items(EVENTS.path(self.namespace), fieldSelector=selector)
        # A kubelet's first attempt may fail for its cold cache.
        said = [each["message"] for each in [*waiting, *events] if "cache" not in each.get("message", "cache")]
        return (*start, waiting[0]["reason"], said[0].replace(self.namespace, "NAMESPACE")) if said else None

    def await_outline(self, name, wanted):
        wait_until(lambda: self.outline(name) == wanted, 120, lambda: f"{name} to be {wanted}: {self.outline(name)}")


def check_that_pods_wait_for_what_they_need(environment):
    """Returns the statuses of the pods once they all run."""
    pods = Pods(environment)
    try:
        pods.put(MAPS, "early", data={"empty": ""}, binaryData={"binary": "AA=="})
        pods.put(SECRETS, "early")
        for name, (needs, _) in NEEDS.items():
            pods.create(name, needs)
        for name, (_, wanted) in NEEDS.items():
            wait_until(lambda name=name: pods.outline(name), 120, f"{name} to run, or to say why not")
            assert pods.outline(name) == wanted, name
        assert all(pods.status(name)["hostIP"] for name in NEEDS)

        pods.put(MAPS, "early", data={"empty": "", "late": "1"}, binaryData={"binary": "AA=="})
        pods.put(SECRETS, "early", data={"late": "MQ=="})
        pods.put(MAPS, "late")
        pods.put(SECRETS, "late")
        for name in NEEDS:
            pods.await_outline(name, RUNS)
        statuses = [pods.status(name) for name in NEEDS]
        assert len({ip_address(each[key]) for each in statuses for key in ("podIP", "hostIP")}) == len(NEEDS) + 1
        assert all(each[f"{key}s"][0] == {"ip": each[key]} for each in statuses for key in ("podIP", "hostIP"))
        return statuses
    finally:
        pods.job_client.clear()


def check_that_a_restart_needs_it_again(environment):
    pods = Pods(environment)

    def container():
        (status,) = pods.status("restarting")["containerStatuses"]
        return status["restartCount"], status["lastState"]["terminated"]["exitCode"]

    try:
        pods.put(MAPS, "late")
        pod = pods.create("restarting", variables(configMapRef=LATE) | {"pod": {"restartPolicy": "OnFailure"}})
        pods.await_outline("restarting", RUNS)
        pods.api.delete(MAPS.path(pods.namespace, "late"))
        wait_until(lambda: pods.job_client.tell(pod, "ping"), 120, "the workload to listen")
        pods.job_client.tell(pod, "exit/3")
        pods.await_outline("restarting", (*RUNS, "CreateContainerConfigError", 'configmap "late" not found'))
        assert container() == (0, 3)
        pods.put(MAPS, "late")
        pods.await_outline("restarting", RUNS)
        assert container() == (1, 3)
    finally:
        pods.job_client.clear()


def check_that_a_pod_that_never_started_ends_failed(environment):
    pods = Pods(environment)
    needs, wanted = NEEDS["map-volume"]
    pod = pods.create("deleted", needs, finalizers=[FINALIZER])
    try:
        pods.await_outline("deleted", wanted)
        pods.api.delete(PODS.path_of(pod))
        wait_until(lambda: pods.status("deleted")["phase"] != "Pending", 120, "the pod to end")
        assert (pods.status("deleted")["phase"], pods.status("deleted").get("podIP")) == ("Failed", None)
    finally:
        pods.api.patch(PODS.path_of(pod), {"metadata": {"finalizers": None}})
        pods.job_client.clear()
