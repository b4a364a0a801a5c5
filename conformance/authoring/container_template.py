"""Turn a sample whose templates take a container, as a workflow's do, into a profile's `roles` and `job`."""

from typing import Any

from conformance.authoring.job_api import JobApi
from conformance.authoring.job_template import JobTemplate, templated
from conformance.authoring.sample_settings import SampleSettings
from conformance.errors import UsageError
from conformance.model.base import Json
from conformance.session.doctor import vocabulary
from conformance.session.doctor.paths import Each, Place, at, nest, walk

ROLE = "worker"  # it begins each step's name, which many APIs want in lower case
_NAME = "{{ role }}"
_CALLER = "all"
_CALLS, _DEFINITIONS = (f"roleList | map(attribute='{key}') | list" for key in ("call", "definition"))
# What cases ask of a pod. A template gets those that its CRD has.
_POD_FIELDS = (
    "affinity",
    "imagePullSecrets",
    "initContainers",
    "nodeSelector",
    "schedulerName",
    "tolerations",
    "volumes",
)


def containers_in(body: Json) -> list[Place]:
    found = (place for place, each in walk(body) if isinstance(at(each, ["image"]), str))
    return [place for place in found if not any(vocabulary.OTHER_CONTAINERS.search(str(step)) for step in place)]


def derive_from_containers(api: JobApi, body: Json) -> JobTemplate:
    if not (containers := containers_in(body)):
        raise UsageError(
            "The sample job holds no pod template (`spec.containers`) and no container (`image`), so there is no place "
            "for the suite's workload. Give a sample with one. "
            "If another object holds the pods, start from a copy of the trainjob profile."
        )
    others = {place for place, each in walk(body) if place and _holds_other_containers(place[-1], each)}
    settings = SampleSettings(api, _without(body, others), ())
    body, container = settings.body, containers[0]
    holder = container[:-1] if isinstance(container[-1], int) else container  # a list of them becomes a list of one
    depth = next((n for n in range(len(holder), 0, -1) if _is_named_item(body, holder[:n])), None)
    if depth is None:
        return _with_one_step(api, settings, holder, container)

    definitions, inner = holder[: depth - 1], holder[depth:]
    names = {at(body, (*each[:depth], "name")) for each in containers if each[: depth - 1] == definitions}
    step = nest(inner[:-1], {"metadata": "{{ pod.metadata }}", inner[-1]: _container(holder, container)})
    step = {"name": _NAME, **step, **_pod_fields(api, (*definitions, Each.ITEM))}
    mentions = [place for place, value in walk(body) if isinstance(value, str) and value in names]
    mentions = [
        place for place in mentions if place[-1] != "name" and not _is_under(place, _items(definitions, body, names))
    ]
    call = next((place for place in mentions if _is_named_item(body, place[:-1])), None)
    if call:
        return _with_calls(api, settings, definitions, step, call, names)
    entry = next((p for p in mentions if len(p) == 2 and not vocabulary.EXIT_HANDLER.fullmatch(str(p[-1]))), None)
    holes = {definitions: "{{ roleList }}"} | ({entry: "{{ roleList[0].name }}"} if entry else {})
    job = {"ownRoles": True, "manifest": templated(_without(body, set(mentions) - {entry}), holes), "role": step}
    roles = {ROLE: {"does": "work", **({"min": 1, "max": 1} if entry else {})}}
    order = _order_field(api, (*definitions, Each.ITEM), at(body, definitions))
    return JobTemplate(roles, [], job, settings.policies, names, (order,) if order and not entry else None)


def _with_one_step(api: JobApi, settings: SampleSettings, holder: Place, container: Place) -> JobTemplate:
    """The job's own labels must reach its pod, since there is no template to put them on."""
    pod = next((place[:-1] for place in api.fields if place[-1:] == ("nodeSelector",) and place[0] == "spec"), ())
    role = {"container": _container(holder, container), "pod": _pod_fields(api, pod) if pod else {}}
    manifest = templated(settings.body, {holder: "{{ roleList[0].container }}"})
    if role["pod"] and at(manifest, pod) is None and isinstance(parent := at(manifest, pod[:-1]), dict):
        parent[pod[-1]] = "{{ roleList[0].pod }}"
    else:
        del role["pod"]
    roles = {ROLE: {"does": "work", "min": 1, "max": 1}}
    return JobTemplate(roles, [], {"manifest": manifest, "role": role}, settings.policies)


def _with_calls(
    api: JobApi, settings: SampleSettings, definitions: Place, step: Json, call: Place, names: set[str]
) -> JobTemplate:
    """One list defines the containers, and one of its entries, the caller, lists the steps that use them."""
    body, calls = settings.body, call[:-2]
    has_caller = _is_under(calls, [definitions])
    if has_caller:
        holes = {definitions: f"{{{{ [{_caller(calls[len(definitions) + 1 :])}] + {_DEFINITIONS} }}}}"}
    else:
        holes = {definitions: f"{{{{ {_DEFINITIONS} }}}}", calls: f"{{{{ {_CALLS} }}}}"}
    defined = {at(each, ["name"]) for each in at(body, definitions)}
    pointers: list[Place] = [
        p for p, value in walk(body) if len(p) == 2 and isinstance(value, str) and value in defined
    ]
    entries = [place for place in pointers if has_caller and not vocabulary.EXIT_HANDLER.fullmatch(str(place[-1]))]
    manifest = templated(_without(body, set(pointers) - set(entries)), holes | dict.fromkeys(entries, _CALLER))
    job = {
        "ownRoles": True,
        "manifest": manifest,
        "role": {"call": {"name": _NAME, call[-1]: _NAME}, "definition": step},
    }
    declared = tuple(Each.ITEM if isinstance(each, int) else each for each in call[:-1])
    order = _order_field(api, declared, at(body, calls))
    return JobTemplate({ROLE: {"does": "work"}}, [], job, settings.policies, names, ("call", order) if order else None)


def _caller(place: Place) -> str:
    """In Jinja, an entry that holds nothing but the calls, at this place."""
    text = _CALLS
    for step in reversed(place[1:]):
        text = f"[{text}]" if isinstance(step, int) else f"{{{step!r}: {text}}}"
    return f"{{'name': {_CALLER!r}, {place[0]!r}: {text}}}"


def _container(holder: Place, container: Place) -> Any:
    return "{{ container }}" if holder == container else ["{{ container }}"]


def _pod_fields(api: JobApi, place: Place) -> Json:
    return {
        name: f"{{{{ podSettings.{name} | default(none) }}}}" for name in _POD_FIELDS if (*place, name) in api.fields
    }


def _order_field(api: JobApi, entry: Place, entries: list[Any]) -> str | None:
    offered = [key for each in entries if isinstance(each, dict) for key in each]
    offered += [str(place[-1]) for place in api.fields if place[:-1] == entry]
    return vocabulary.word_for(vocabulary.DEPENDENCIES, offered)


def _holds_other_containers(key: object, value: Any) -> bool:
    return bool(vocabulary.OTHER_CONTAINERS.search(str(key))) and any(at(each, ["image"]) for _, each in walk(value))


def _is_named_item(body: Json, place: Place) -> bool:
    return bool(place) and isinstance(place[-1], int) and isinstance(at(body, (*place, "name")), str)


def _items(definitions: Place, body: Json, names: set[str]) -> list[Place]:
    return [(*definitions, n) for n, each in enumerate(at(body, definitions)) if at(each, ["name"]) in names]


def _is_under(place: Place, others: list[Place]) -> bool:
    return any(place[: len(other)] == other for other in others)


def _without(value: Any, places: set[Place], place: Place = ()) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without(each, places, (*place, key)) for key, each in value.items() if (*place, key) not in places}
