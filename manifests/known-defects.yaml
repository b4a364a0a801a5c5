# The rows of docs/results.md that break a rule which `audit` judges. It names them beside its findings.
# A defect of Kubernetes itself also has the releases that have it, and each case in which it breaks its rules.
# `run --known-defects`, and so `make conformance`, excuses exactly those.
- profiles: [tfjob, paddlejob]
  rules: [success-needs-finished-work]
  release: &training training-operator v1.9.4
  what: With 0 chiefs or masters listed, the job is Succeeded before its worker starts.
  case: worker-only
- profiles: [tfjob]
  rules: [verdicts-exclude-each-other, fatal-failure-forbids-success]
  release: *training
  what: The job is Succeeded and Failed at once.
  case: two-outcomes-at-once
- profiles: [pytorchjob, xgboostjob, paddlejob]
  rules: [fatal-failure-forbids-success, events-agree-with-the-verdict]
  release: *training
  what: The job is Succeeded although a worker had failed first, or an Event says so of a failed job (a race).
  case: two-outcomes-at-once
- profiles: &all [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mxjob, mpijob-v1]
  rules: [deadline-is-enforced]
  release: &both training-operator v1.7 and v1.9
  what: A deadline passes unnoticed until something else wakes the job.
  case: deadline-passes
  upstream: https://github.com/kubeflow/trainer/issues/3358
- profiles: *all
  rules: [timely-work-beats-the-deadline]
  release: *both
  what: &timely Work that ended in time fails, if the operator is down until the deadline has passed.
  case: work-ends-in-time-during-outage
- profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mxjob]
  rules: [retries-stop-at-the-limit]
  release: *both
  what: Under `ExitCode`, a `backoffLimit` above 0 never ends the job.
  case: retry-limit-is-exceeded
- profiles: *all
  rules: [retries-stop-at-the-limit]
  release: *both
  what: An init container that keeps failing never uses up `backoffLimit`.
  case: init-container-keeps-failing
- profiles: [pytorchjob, xgboostjob, paddlejob, jaxjob]
  rules: [completion-time-is-set]
  release: *training
  what: Under `ExitCode`, a final failure leaves no completion time.
  case: exit-code
- profiles: [pytorchjob, xgboostjob, paddlejob, jaxjob, mpijob-v1]
  rules: [retries-stop-at-the-limit, finished-job-starts-no-pods]
  release: *training
  what: "Under `cleanPodPolicy: All`, a job past its retry limit gets new pods (a race)."
  case: cleanup-after-failure
- profiles: [pytorchjob]
  rules: [finished-job-is-not-running]
  release: *training
  what: A job that fails while it is Restarting goes on saying so.
  case: while-failing-unseen
- profiles: [tfjob, xgboostjob]
  rules: [running-ends-with-the-last-pod]
  release: *training
  what: The job says Running while its only pod's replacement waits for a node (a race).
  case: replacement-stays-pending
- profiles: [tfjob]
  rules: [exits-are-counted]
  release: *training
  what: The job is Succeeded and counts no success (a race).
  case: cluster-is-too-small
- profiles: [mpijob-v1]
  rules: [reaches-a-verdict]
  release: *training
  what: Under `ExitCode`, a failed launcher is neither run again nor final, and the job is Restarting for ever.
  case: exit-code
- profiles: [mpijob-v1]
  rules: [counts-are-kept, exits-are-counted]
  release: *training
  what: The workers' counts are wiped when the launcher ends.
  case: scheduler-exits-early
- profiles: [mpijob-v1]
  rules: [fatal-failure-forbids-success]
  release: *training
  what: The job is Succeeded although a worker had failed first, if the operator sees both at once.
  case: two-outcomes-at-once
- profiles: [mpijob-v1]
  rules: [events-agree-with-the-verdict]
  release: *training
  what: An Event says `MPIJobFailed` about a job that succeeds (a race).
  case: operator-restart-mid-job
- profiles: [mpijob-v1]
  rules: [running-ends-with-the-last-pod]
  release: *training
  what: The job says Running while the launcher's replacement waits for a node.
  case: replacement-stays-pending
- profiles: [mxjob]
  rules: [success-needs-finished-work, events-agree-with-the-verdict]
  release: &mx training-operator v1.7.0
  what: The job is Succeeded when its scheduler exits, while workers run or later fail.
  case: scheduler-exits-early
- profiles: [mxjob]
  rules: [success-needs-finished-work]
  release: *mx
  what: With 0 schedulers and 0 servers, the job is Succeeded at once.
  case: worker-only
- profiles: [mxjob]
  rules: [reaches-a-verdict]
  release: *mx
  what: Under `ExitCode`, a final failure leaves the job Restarting for ever.
  case: exit-code
  upstream: https://github.com/kubeflow/trainer/issues/2044
- profiles: [mpijob]
  rules: [ttl-is-enforced]
  release: &mpi mpi-operator v0.8.0
  what: The TTL never deletes the MPIJob.
  case: ttl-passes
  upstream: https://github.com/kubeflow/mpi-operator/issues/644
- profiles: [mpijob]
  rules: [cleanup-removes-pods]
  release: *mpi
  what: "`cleanPodPolicy: All` leaves the launcher's pod."
  case: counts-survive-completion
  upstream: https://github.com/kubeflow/mpi-operator/issues/643
- profiles: [mpijob]
  rules: [counts-are-kept, exits-are-counted]
  release: *mpi
  what: The workers' counts are wiped when the job ends.
  case: support-fails
- profiles: [mpijob]
  rules: [running-ends-with-the-last-pod]
  release: *mpi
  what: The job says Running while the launcher's replacement waits for a node.
  case: replacement-stays-pending
- profiles: [trainjob]
  rules: [finished-job-starts-no-pods, verdict-is-final]
  release: Trainer v2.2.1
  what: A failed TrainJob runs again when its JobSet is deleted.
  case: children-are-deleted-after-verdict
- profiles: [volcano-job]
  rules: [counts-are-kept, exits-are-counted]
  release: &volcano Volcano v1.14.4
  what: All counts drop to 0 a moment after the job ends.
  case: all-succeed
  upstream: https://github.com/volcano-sh/volcano/issues/4616
- profiles: [volcano-job]
  rules: [retries-are-not-cut-short]
  release: *volcano
  what: "`maxRetry: 2` allows one retry."
  case: retry-limit-is-just-met
- profiles: [appwrapper]
  rules: [failure-needs-a-cause]
  release: AppWrapper v1.2.1
  what: A healthy job fails with `MissingComponent` when the operator's cache lacks the Job that it has just made.
  case: stale-pods
- profiles: [paddle-operator]
  rules: [counts-are-kept]
  release: &paddle paddle-operator v0.3.5
  what: Clean-up wipes the counts.
  case: all-succeed
- profiles: [paddle-operator]
  rules: [start-time-is-set]
  release: *paddle
  what: A job that never had all its pods running at once has no start time.
  case: init-container-fails
- profiles: [paddle-operator]
  rules: [finished-job-starts-no-pods, finished-work-is-not-rerun]
  release: *paddle
  what: A finished job that keeps its pods makes any of them again that is deleted.
  case: children-are-deleted-after-verdict
- profiles: [batch-job]
  rules: [timely-work-beats-the-deadline]
  release: &batch Kubernetes 1.34.3
  what: *timely
  case: work-ends-in-time-during-outage
- profiles: [batch-job]
  rules: [failure-needs-a-cause, interim-conditions-are-true]
  release: *batch
  what: A Job that was suspended for longer than its deadline fails as it is resumed.
  case: two-features
  # Suspension is on by default from 1.22. The feature gate MutableSchedulingDirectivesForSuspendedJobs, on by default
  # from 1.36, clears the start time on suspension (kubernetes#135104).
  kubernetes: [{since: 1.22.0, fixedIn: 1.36.0}]
  failingCases: ["two-features[suspend-deadline]"]
- profiles: [batch-job]
  rules:
    - resumption-is-reported
    - active-counts-are-true
    - active-while-pods-run
    - listed-indexes-are-true
    - pods-ready-is-true
    - progress-is-counted
    - ready-and-terminating-counts-are-true
  release: Kubernetes 1.33.4
  what: A Job that ran, was suspended and is resumed goes on saying that it is suspended, and never ends.
  case: suspended-mid-run
  upstream: https://github.com/kubernetes/kubernetes/issues/134521
  kubernetes:
    - {since: 1.32.0, fixedIn: 1.32.10}  # kubernetes#135128
    - {since: 1.33.0, fixedIn: 1.33.6}  # kubernetes#135129
    - {since: 1.34.0, fixedIn: 1.34.2}  # kubernetes#135130
  failingCases:
    - feature-is-disturbed[suspend-collection]
    - feature-is-disturbed[suspend-failed-write]
    - feature-is-disturbed[suspend-outage]
    - feature-is-disturbed[suspend-restart]
    - feature-is-disturbed[suspend-stale-pods]
    - queue-preempts-job[plain]
    - queue-preempts-job[throttled]
    - resized-while-suspended
    - suspended-job-has-no-ttl-yet
    - suspended-mid-run[once-then-fails]
    - suspended-mid-run[once]
    - suspended-mid-run[three-times]
    - suspended-program-exits-zero
    - suspension-is-no-failure
    - suspension-keeps-progress
    - two-features[suspend-cleanup-running]
    - two-features[suspend-resize]
    - two-features[suspend-retries]
    - two-features[suspend-ttl]
    - while-backing-off-unseen[suspended]
    - while-backing-off[suspended]
    - while-due[suspended]
    - while-initializing[suspended]
    - while-partly-done[suspended]
    - while-suspended[annotated]
    - while-suspended[restart]
    - while-suspended[shrunk]
    - while-suspending[annotated]
    - while-suspending[crashes]
    - while-suspending[fails]
    - while-suspending[force-deleted]
    - while-suspending[grown]
    - while-suspending[restart]
    - while-suspending[resumed]
    - while-suspending[shrunk]
    - while-suspending[succeeds]
    - while-terminating[suspended]
    - while-unscheduled[suspended]
- profiles: [batch-job]
  rules: [stopped-pod-is-not-active, ready-and-terminating-counts-are-true]
  release: *batch
  what: While a replacement waits out its back-off, the Job's status stands still.
  case: status-follows-pods-in-back-off
  upstream: https://github.com/kubernetes/kubernetes/issues/139428
  kubernetes:
    - {since: 1.32.0, fixedIn: 1.34.10}  # kubernetes#139752
    - {since: 1.35.0, fixedIn: 1.35.7}  # kubernetes#139751
    - {since: 1.36.0, fixedIn: 1.36.3}  # kubernetes#139642
  failingCases:  # those with a back-off of 20 s or more beside a running pod
    - feature-is-disturbed[retries-collection]
    - feature-is-disturbed[retries-failed-write]
    - feature-is-disturbed[retries-outage]
    - feature-is-disturbed[retries-restart]
    - feature-is-disturbed[retries-stale-pods]
    - retry-limit-is-exceeded[by-exit-code-limit-2]
    - retry-limit-is-exceeded[replace-limit-2]
    - retry-limit-is-just-met[by-exit-code]
    - retry-limit-is-just-met[replace]
    - status-follows-pods-in-back-off
    - two-features[resize-retries]
    - two-features[retries-cleanup-running]
    - two-features[suspend-retries]
- profiles: [batch-job]
  rules: [failure-names-its-cause]
  release: *batch
  what: A Job that fails at its deadline blames its retry limit, if the status write after its pods' deletion fails.
  case: feature-is-disturbed
  kubernetes: [{since: 1.31.0}]
  failingCases: ["feature-is-disturbed[deadline-failed-write]"]
- profiles: [mxjob-v1beta1]
  rules: [success-needs-finished-work]
  release: &2018 the releases of 2018
  what: The job is Succeeded when its scheduler exits.
  case: scheduler-exits-early
- profiles: [mxjob-v1beta1, tfjob-v1alpha2, tfjob-v1beta1]
  rules: [success-needs-finished-work]
  release: *2018
  what: With a scheduler or chief listed at 0 replicas, the job is Succeeded at once.
  case: worker-only
- profiles: &early [mxjob-v1beta1, tfjob-v1alpha2, pytorchjob-v1alpha2]
  rules: [counts-are-kept]
  release: *2018
  what: The counts are wiped when the job ends.
  case: counts-survive-completion
- profiles: *early
  rules: [created-comes-first, verdict-comes-last]
  release: *2018
  what: A restart moves Created to the end of the conditions.
  case: operator-restart-after-completion
- profiles: [tfjob-v1alpha2, tfjob-v1beta1, pytorchjob-v1alpha2]
  rules: [verdicts-exclude-each-other, fatal-failure-forbids-success]
  release: *2018
  what: The job is Succeeded and Failed at once, or Succeeded after a failure (a race).
  case: two-outcomes-at-once
- profiles: [mxjob-v1beta1, tfjob-v1alpha2, tfjob-v1beta1, pytorchjob-v1alpha2]
  rules: [start-time-is-set]
  release: *2018
  what: A job that never had all of a role's pods running has no start time.
  case: cleanup-after-failure
- profiles: [mxjob-v1beta1, tfjob-v1alpha2, tfjob-v1beta1]
  rules: [cleanup-removes-pods]
  release: *2018
  what: "`cleanPodPolicy: Running` leaves Pending pods."
  case: cleanup-after-failure
- profiles: [rayjob, rayjob-http]
  rules: [state-field-agrees]
  release: KubeRay v1.7.0
  what: A job that has failed at its deadline has the `jobStatus` RUNNING for good.
  case: deadline-passes
  upstream: https://github.com/ray-project/kuberay/issues/2314
- profiles: [rayjob]
  rules: [state-field-agrees]
  release: KubeRay v1.7.0
  what: A job that has failed for the loss of its head has the `jobStatus` RUNNING for good, if the operator had seen the work run.
  case: live-pod-is-lost
- profiles: [spark-application]
  rules: [failure-needs-a-cause]
  release: &spark spark-operator v2.5.2
  what: An application fails, with its driver running, if the status write after its submission is lost to a crash or a conflict.
  case: crash-while-starting-job
  upstream: https://github.com/kubeflow/spark-operator/issues/2788
- profiles: [spark-application]
  rules: [reaches-a-verdict]
  release: *spark
  what: An application whose driver has exited beside a sidecar gets no verdict.
  case: sidecar-never-exits
- profiles: [spark-application]
  rules: [retries-are-not-cut-short]
  release: *spark
  what: A suspension uses up a retry.
  case: two-features
- profiles: [elasticjob]
  rules: [completion-time-is-set]
  release: &dlrover DLRover v0.6.1
  what: A finished job has no completion time.
  case: all-succeed
- profiles: [elasticjob]
  rules: [counts-are-not-negative]
  release: *dlrover
  what: A count falls below 0.
  case: crash-while-starting-job
- profiles: [elasticjob]
  rules: [reaches-a-verdict]
  release: *dlrover
  what: A master that ends while the operator is down gives no verdict, and one that starts meanwhile is not seen to run.
  case: operator-restart-mid-job
- profiles: [argo-workflow]
  rules: [success-needs-finished-work, each-workers-state-is-true, failure-needs-a-cause]
  release: &argo Argo Workflows v4.1.2
  what: A workflow that takes a deleted one's name succeeds or fails with that one's pod, and runs nothing.
  case: pod-of-deleted-namesake-ends
- profiles: [argo-workflow]
  rules: [deadline-is-enforced]
  release: *argo
  what: A deadline passes unnoticed while no pod runs, and the workflow then gets no pods.
  case: deadline-passes
- profiles: [argo-workflow]
  rules: [ttl-is-enforced]
  release: *argo
  what: A workflow outlives its TTL if one deletion fails.
  case: feature-is-disturbed
- profiles: [tekton-taskrun]
  rules: [completion-time-is-final]
  release: &tekton Tekton Pipelines v1.15.0
  what: A run's start time or completion time moves after it was written (a race).
  case: job-is-cancelled
- profiles: [tekton-taskrun]
  rules: [completion-time-is-set]
  release: *tekton
  what: A TaskRun that fails for a missing Secret has no completion time.
  case: container-never-starts
  upstream: https://github.com/tektoncd/pipeline/issues/7807
- profiles: [kubedl-tfjob]
  rules: [success-needs-finished-work]
  release: &kubedl KubeDL v0.5.0
  what: With a Chief of 0 replicas, the job is Succeeded before its worker starts.
  case: worker-only
- profiles: [kubedl-tfjob]
  rules: [fatal-failure-forbids-success, events-agree-with-the-verdict]
  release: *kubedl
  what: The job is Succeeded although a worker had failed first, or an Event contradicts its verdict (a race).
  case: two-outcomes-at-once
- profiles: [kubedl-tfjob]
  rules: [deadline-is-enforced]
  release: *kubedl
  what: A deadline passes unnoticed until something else wakes the job.
  case: deadline-passes
- profiles: [kubedl-tfjob]
  rules: [completion-time-is-final]
  release: *kubedl
  what: Once its deadline has passed, a finished job's completion time is written again.
  case: deadline-passes-after-success
- profiles: [kubedl-tfjob]
  rules: [retries-stop-at-the-limit]
  release: *kubedl
  what: '`backoffLimit` never ends a job under `ExitCode`, or one whose init container keeps failing.'
  case: retry-limit-is-exceeded
- profiles: [kubedl-tfjob]
  rules: [retries-are-not-cut-short]
  release: *kubedl
  what: Exit codes 128 and 255 are not retried, though the API says so.
  case: exit-code
- profiles: [kubedl-tfjob]
  rules: [cleanup-removes-pods]
  release: *kubedl
  what: '`cleanPodPolicy: Running` leaves Pending pods.'
  case: cleanup-after-failure
