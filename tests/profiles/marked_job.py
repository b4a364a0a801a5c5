"""A user's job with a marker in all that must stay the user's."""

MARKER = "zz9private"

_CONTAINER = {
    "name": MARKER,
    "image": f"example.invalid/{MARKER}",
    "command": [MARKER],
    "args": [MARKER],
    "env": [{"name": MARKER, "value": MARKER}],
    "envFrom": [{"secretRef": {"name": MARKER}}],
    "volumeMounts": [{"name": MARKER, "mountPath": f"/{MARKER}"}],
    "resources": {"limits": {f"{MARKER}.example/gpu": 8}},
}
_POD = {
    "containers": [_CONTAINER],
    "initContainers": [_CONTAINER],
    "volumes": [{"name": MARKER, "secret": {"secretName": MARKER}}],
    "imagePullSecrets": [{"name": MARKER}],
    "serviceAccountName": MARKER,
    "nodeSelector": {MARKER: MARKER},
}
_METADATA = {
    "name": MARKER,
    "namespace": MARKER,
    "labels": {"kueue.x-k8s.io/queue-name": MARKER},
    "annotations": {MARKER: MARKER},
}
_UNKNOWN = {"word": MARKER, "words": [MARKER], "nested": {MARKER: 1, "flag": True, "items": [{"text": MARKER}]}}
_OF_OPERATORS = ("image", "entrypoint", "queue", "serviceAccount", "mainApplicationFile", "runtimeEnvYAML")


def marked(job):
    spec = _marked(job["spec"]) | dict.fromkeys(_OF_OPERATORS, MARKER) | _UNKNOWN
    return job | {"metadata": _METADATA, "spec": spec, "status": {"message": MARKER}}


def _marked(value):
    if isinstance(value, list):
        return [_marked(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "containers" in value:
        return value | _POD
    more = _UNKNOWN if "replicas" in value else {"metadata": _METADATA} if "spec" in value else {}
    return {key: _marked(each) for key, each in value.items()} | more
