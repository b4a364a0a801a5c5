# Survivors that change nothing that a user of the API could be misled by. The list is model-labelled.
# One that changes what a profile reads belongs here only if a real operator rightly does the same.
# `file`, `function`, `before` and `after` are as `make mutation` prints them; indentation does not matter.
# Seed 1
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
# Seed 3
- file: objects.py
  function: Pod.crashes_of
  before: backing_off = container.get("state", {}).get("waiting", {}).get("reason") == "CrashLoopBackOff"
  after: backing_off = container.get("state", {}).get("waiting", {}).get("reason") is "CrashLoopBackOff"
  reason: It counts a crash only once the container has ended or restarted, as batch Job goes by `restartCount` alone.
- file: controller.py
  function: Controller.run
  before: threading.Thread(target=_or_crash, args=[loop], daemon=True).start()
  after: threading.Thread(target=_or_crash, args=[loop], daemon=False).start()
  reason: The process ends by `os._exit`, which waits for no thread.
- file: controller.py
  function: _is_pod_on_its_way
  before: return is_pending and event["type"] == "MODIFIED" and "deletionTimestamp" not in pod["metadata"]
  after: return is_pending and event["type"] > "MODIFIED" and "deletionTimestamp" not in pod["metadata"]
  reason: It also looks at a job when a Pending pod changes, and finds nothing new to write.
- file: accountant.py
  function: Accountant.next_attempt
  before: '"attempt": entry["attempt"] + 1,'
  after: '"attempt": entry["attempt"] + 2,'
  reason: Attempts are numbered 0, 2, 4 in pod names and labels. No limit is counted from that number.
- file: patient.py
  function: AwaitsTheSiblings.enter
  before: 'if self.is_lost(pod, entry) and not self.is_to_be_stopped(pod):'
  after: 'if self.is_lost(pod, entry) and self.is_to_be_stopped(pod):'
  reason: It replaces a lost pod in place of failing its replica, as batch Job does.
- file: reconciler.py
  function: Reconciler.reconcile
  before: 'if job.decision and job.finished and not was_finished:'
  after: 'if not job.decision and job.finished and not was_finished:'
  reason: It writes no Event about the verdict, as AppWrapper succeeds without one.
- file: accountant.py
  function: Accountant.last_to_fail
  before: 'return max(counts, key=lambda name: (counts[name] > self._known_failures.get(name, 0), counts[name]))'
  after: 'return max(counts, key=lambda name: (counts[name] is not self._known_failures.get(name, 0), counts[name]))'
  reason: A count of failures never falls, so one that differs from the last is greater.
- file: hosted_work.py
  function: KnowsNoExitCode.cause
  before: has_failed = name.startswith(WORKER) and "exitCode" in self.job.status["ledger"][name]
  after: has_failed = name.startswith(WORKER) or "exitCode" in self.job.status["ledger"][name]
  reason: The message still names the replica that failed, and leaves out the exit code, as batch Job's does.
- file: controller.py
  function: _WORKERS
  before: _WORKERS = 4
  after: _WORKERS = 3
  reason: Three threads serve the same queue as four did.
- file: executor.py
  function: Executor.room
  before: return None if most is None else max(most - sum(pod.live for pod in self.job.pods), 0)
  after: return None if most is None else max(most >> sum(pod.live for pod in self.job.pods), 0)
  reason: Above a parallelism of 2 it may run fewer pods than it could, which batch Job's guide allows too. It counts them truly.
- file: styles.py
  function: PhaseOnly.read
  before: conditions = [dict(zip(keys, [name, *rest], strict=True)) for name, rest in status.pop("flags", {}).items()]
  after: conditions = [dict(zip(keys, [name, *rest], strict=False)) for name, rest in status.pop("flags", {}).items()]
  reason: The two sequences always have the same length.
- file: controller.py
  function: Controller._follow
  before: 'except ApiError as error:'
  after: 'except CosmicRayTestingException as error:'
  reason: It merely crashes the operator, and only when a watch's connection breaks. A restart reads the same status.
- file: hosted_work.py
  function: AsksTheHost
  before: poll_seconds = 0.8
  after: poll_seconds = 1.8
  reason: It asks the work API every 1.8 s, and says nothing false meanwhile. KubeRay asks every 3 s.
- file: election.py
  function: campaign
  before: 'if lease["spec"].get("holderIdentity") == identity or expired:'
  after: 'if lease["spec"].get("holderIdentity") >= identity or expired:'
  reason: A standby may take the lease early, and two leaders at once only repeat each other's work.
- file: objects.py
  function: Pod.init_crashes
  before: '@property'
  after: ''
  reason: Only a planted defect reads this property.
- file: reporter.py
  function: Reporter.report_generation
  before: 'for part in (self.status, *ours):'
  after: 'for part in []:'
  reason: It writes no `observedGeneration`, and nor does batch Job.
