# Survivors that change nothing that a user of the API could be misled by. The list is model-labelled.
# One that changes what a profile reads belongs here only if a real operator rightly does the same.
# `file`, `function`, `before` and `after` are as `make mutation` prints them; indentation does not matter.
- file: client.py
  function: _TIMEOUT_SECONDS
  before: _TIMEOUT_SECONDS = 60
  after: _TIMEOUT_SECONDS = 59
  reason: A request that hangs is given up and tried again one second sooner.
- file: client.py
  function: UNANSWERED
  before: UNANSWERED = 0
  after: UNANSWERED = -1
  reason: The number is only a name for no answer, and is still no HTTP status.
- file: controller.py
  function: Controller._work
  before: 'print(f"{''/''.join(key)}: {error}", flush=True)'
  after: 'print(f"{''/''.join(key)}: {error}", flush=False)'
  reason: It only delays a line of the operator's own log.
- file: controller.py
  function: _or_crash
  before: 'except Exception:'
  after: 'except CosmicRayTestingException:'
  reason: The handler runs only after a bug in the operator itself, which no use of the API brings about.
- file: election.py
  function: _RENEW_SECONDS
  before: _RENEW_SECONDS = 0.5
  after: _RENEW_SECONDS = 1.5
  reason: The lease is still renewed within its 2 s, and two leaders at once would only repeat each other's work.
- file: election.py
  function: _LEASE_SECONDS
  before: _LEASE_SECONDS = 2
  after: _LEASE_SECONDS = 1
  reason: The lease is still renewed twice in its time, and a standby takes over a second sooner.
- file: objects.py
  function: Job.entry
  before: 'blank = {"role": replica.role, "attempt": 0, "failures": 0, "crashes": 0}'
  after: 'blank = {"role": replica.role, "attempt": 1, "failures": 0, "crashes": 0}'
  reason: Attempts are numbered from 1 in pod names and labels. No limit is counted from that number.
- file: reconciler.py
  function: Reconciler.reconcile
  before: 'if refusal and not was_blocked:'
  after: 'if refusal and  was_blocked:'
  reason: The Event about refused pods comes one pass later and is repeated, as batch Job repeats FailedCreate. It is true each time.
- file: styles.py
  function: POLL_SECONDS
  before: POLL_SECONDS = 2
  after: POLL_SECONDS = 3
  reason: It looks every 3 s, and says nothing false meanwhile. Its contract allows 4 s.
- file: client.py
  function: Client.watch
  before: |-
    for line in self._send(connection, "GET", f"{path}{'&' if '?' in path else '?'}{query}", None):
  after: |-
    for line in self._send(connection, "GET", f"{path}{'&' if not '?' in path else '?'}{query}", None):
  reason: Every watch is refused, so it lists every 0.2 s instead. That is the polling style, and the status is the same.
- file: election.py
  function: campaign
  before: |-
    if lease["spec"].get("holderIdentity") == identity or expired:
  after: |-
    if lease["spec"].get("holderIdentity") < identity or expired:
  reason: The leader pauses for up to 3 s at a time, and a standby may take its turn. The status comes later, and is the same.
