"""The shell functions that a script may call, and the safe way to put foreign text into one."""

import re
from collections.abc import Iterable, Iterator

import yaml

from conformance.model.base import Json
from conformance.model.text import one_line

_FIRST_KEYS = ("apiVersion", "kind", "metadata")
# A function comes after those that it calls.
_FUNCTIONS = {
    "k": 'k() { kubectl --namespace "$ns" "$@"; }',
    "retry": """\
retry() {
  for _ in $(seq "${TRIES:-120}"); do "$@" >/dev/null && return; sleep 1; done
  echo "Gave up waiting for: $*" >&2; exit
}""",
    "phases": """\
phases() { # A time follows the phase of a pod that is being deleted.
  k get pods "$@" -o \\
    jsonpath='{range .items[*]}{.metadata.name} {.status.phase}{.metadata.deletionTimestamp}{"\\n"}{end}'
}""",
    "pods_run": """pods_run() { [ "$(phases | grep -c ' Running$')" -ge "$1" ]; }""",
    "none_terminates": "none_terminates() { ! phases | grep -q ' Running[0-9]'; }",
    "find_pod": """find_pod() { found=$(phases -l "$1" | awk "/ ($2)\\$/ { print \\$1; exit }"); [ -n "$found" ]; }""",
    "has_ended": """has_ended() { ! phases | grep -qE "^$1 (Pending|Running)"; }""",
    "has_restarted": """has_restarted() { k get pod "$1" -o jsonpath='{..restartCount}' | grep -qw "$2"; }""",
    "quota_is_counted": "quota_is_counted() { k get quota pods -o jsonpath='{.status.used}' | grep -q pods; }",
    "some_node": """\
some_node() { # The first that has no taint.
  kubectl get nodes -o jsonpath='{range .items[*]}{.metadata.name} {.spec.taints}{"\\n"}{end}' |
    awk 'NF == 1 { print $1; exit }'
}""",
    "provide": """\
provide() { # An object that has no namespace is not this script's to create, so it must exist already.
  outside=$(kubectl api-resources --namespaced=false --no-headers | awk '{ print $NF }')
  if echo "$outside" | grep -qxF -- "$1"; then kubectl get -f -; else k apply -f -; sleep 2; fi
}""",
    "field": """field() { k get "$job" -o jsonpath="$1"; }""",
    "count_pods": """\
count_pods() { all=$(phases -l "$1") && echo "$all" | awk "/ ($2)\\$/ { n++ } END { print n + 0 }"; }""",
    "present": """present() { text=$("$@") && if [ -n "$text" ]; then echo yes; else echo no; fi; }""",
    "printed": """printed() { k get "$job" --no-headers | grep -owF -- "$1" || true; }""",
    "compare": """\
compare() { # WHAT WRONG-VALUE COMMAND...
  what=$1 wrong=$2; shift 2; now=$("$@") || [ $same = no ]
  if [ "$now" = "$wrong" ]; then echo "$what: '$now', as reported"; else echo "$what: '$now', not '$wrong'"; same=no; fi
}""",
    "has_changed": """\
has_changed() { # WHAT EARLIER-VALUE COMMAND...
  what=$1 earlier=$2; shift 2; now=$("$@")
  echo "$what: was '$earlier', is '$now'"
  if [ -z "$earlier" ] || [ "$now" = "$earlier" ]; then same=no; fi
}""",
}


HOSTED = "the job's work runs behind an HTTP API, which a stock image does not serve"
UNDER_KUEUE = "Kueue must be installed, with a queue and a rival for the job"


class NoReproducer(Exception):
    """Its text says why `kubectl` cannot show the violation, and follows the word "because"."""


def functions_for(lines: Iterable[str]) -> Iterator[str]:
    """The definitions of those that the lines may call."""
    text, needed = "\n".join(line for line in lines if not line.startswith("#")), []
    for name, definition in reversed(_FUNCTIONS.items()):
        if re.search(rf"(^|[ (]){name}[ )\n]", text + "\n", re.MULTILINE):
            needed.append(definition)
            text += f"\n{definition}"
    return reversed(needed)


def comment(text: str) -> str:
    return f"# {one_line(text)}"


def fed(command: str, manifest: Json) -> str:
    """No line of a YAML mapping is a bare word, so none can end the here-document."""
    ordered = {key: manifest[key] for key in _FIRST_KEYS if key in manifest} | manifest
    text = yaml.dump(ordered, Dumper=_Dumper, sort_keys=False, width=200, default_flow_style=None)
    return f"{command} <<'EOF'\n{text}EOF"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
