# What a reader has added to the baselines: by release, each defect with its cause and its reports. Text is Markdown.
# docs/baselines.md describes the keys.
- release: Kubernetes 1.34.3
  profiles: [batch-job]
  about: Lines are in `pkg/controller/job/job_controller.go`, as numbered in 1.34.1. [Reports](reports.md#known-defects-of-kubernetes) has the releases of each. It also takes an evicted pod whose program exits with 0 for finished work, as do the kinds that run their pods through it. That is advisory.
  defects:
    - what: A Job that was suspended for longer than its deadline fails as it is resumed.
      rules: [failure-needs-a-cause, interim-conditions-are-true]
      cases: ["two-features[suspend-deadline]"]
      cause: Line 961 tests the deadline against the old `startTime`, before line 1058 resets it.
      tracker: "Related: [kubernetes#135104](https://github.com/kubernetes/kubernetes/pull/135104) clears `startTime` on suspension, by default from 1.36"
      # Suspension is on by default from 1.22. The feature gate MutableSchedulingDirectivesForSuspendedJobs, on by default
      # from 1.36, clears the start time on suspension (kubernetes#135104).
      kubernetes: [{since: 1.22.0, fixedIn: 1.36.0}]
      failingCases: ["two-features[suspend-deadline]"]
    - what: While a replacement waits out its back-off, the Job's status stands still.
      rules: [stopped-pod-is-not-active, ready-and-terminating-counts-are-true]
      cases: [status-follows-pods-in-back-off]
      cause: "`manageJob` returns 0 active pods during a back-off, and the API server refuses a status with more ready pods than that."
      tracker: "[kubernetes#139428](https://github.com/kubernetes/kubernetes/issues/139428)"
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
    - what: A Job that fails at its deadline blames its retry limit, if the status write after its pods' deletion fails.
      rules: [failure-names-its-cause]
      cases: ["feature-is-disturbed[deadline-failed-write]"]
      cause: The next pass counts the deleted pods as failures, and `syncJob` tests the limit before the deadline.
      kubernetes: [{since: 1.31.0}]
      failingCases: ["feature-is-disturbed[deadline-failed-write]"]
    - what: Work that ended in time fails, if the operator is down until the deadline has passed.
      rules: [timely-work-beats-the-deadline]
      cases: [work-ends-in-time-during-outage]
      cause: "`pkg/controller/job/job_controller.go:961` (in 1.34.1) tests the deadline before completion."
      intended: "[kubernetes#117303](https://github.com/kubernetes/kubernetes/issues/117303), [kubernetes#121863](https://github.com/kubernetes/kubernetes/pull/121863) and [kubernetes#128569](https://github.com/kubernetes/kubernetes/pull/128569)"
- release: Kubernetes 1.33.4
  profiles: [batch-job]
  about: It also has the defects of 1.34.3.
  defects:
    - what: A Job that ran, was suspended and is resumed goes on saying that it is suspended, and never ends.
      rules: [resumption-is-reported, active-counts-are-true, active-while-pods-run, listed-indexes-are-true, pods-ready-is-true, progress-is-counted, ready-and-terminating-counts-are-true]
      cases: [suspended-mid-run]
      cause: The API server refuses every status write that carries the new `startTime`.
      fixed: in 1.32.10, 1.33.6 and 1.34.2
      tracker: "[kubernetes#134521](https://github.com/kubernetes/kubernetes/issues/134521)"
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
- release: training-operator v1.9.4
  profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mpijob-v1]
  about: Paths are under `pkg/controller.v1`. MXJob, which v1.7.0 has, shares some of this code.
  defects:
    - what: With 0 chiefs or masters listed, the job is Succeeded before its worker starts.
      profiles: [tfjob, paddlejob]
      rules: [success-needs-finished-work]
      cases: [worker-only]
      cause: "`tensorflow/tfjob_controller.go:450` and `paddlepaddle/paddlepaddle_controller.go:392` find that all 0 have succeeded."
      tracker: "Related: [mxnet-operator#32](https://github.com/kubeflow/mxnet-operator/issues/32), for MXJob"
    - what: The job is Succeeded and Failed at once.
      profiles: [tfjob]
      rules: [verdicts-exclude-each-other, fatal-failure-forbids-success]
      cases: [two-outcomes-at-once, two-outcomes-in-other-shapes]
      cause: "`tensorflow/tfjob_controller.go:458` sets one (line 475 without a chief), and the loop goes on to set the other at line 507."
    - what: The job is Succeeded although a worker had failed first, or an Event says so of a failed job (a race).
      profiles: [pytorchjob, xgboostjob, paddlejob]
      rules: [fatal-failure-forbids-success, events-agree-with-the-verdict]
      cases: [two-outcomes-at-once]
      race: true
      cause: "`pytorch/pytorchjob_controller.go:393`, `xgboost/xgboostjob_controller.go:386` and `paddlepaddle/paddlepaddle_controller.go:402` announce success and return at the master, in a loop over a Go map."
    - what: A deadline passes unnoticed until something else wakes the job.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mpijob-v1, mxjob]
      rules: [deadline-is-enforced]
      cases: [deadline-passes]
      cause: The timer goes into a `FakeWorkQueue`, whose `AddAfter` is empty (`../common/util/fake_workqueue.go:47`).
      tracker: "[trainer#3358](https://github.com/kubeflow/trainer/issues/3358)"
    - what: Under `ExitCode`, a `backoffLimit` above 0 never ends the job.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mxjob]
      rules: [retries-stop-at-the-limit]
      cases: [retry-limit-is-exceeded]
      cause: "`common/job.go:176` takes the retries from the same queue, which always says 0."
      tracker: "[trainer#2045](https://github.com/kubeflow/trainer/issues/2045) and [common#167](https://github.com/kubeflow/common/issues/167), both taken as feature requests"
    - what: An init container that keeps failing never uses up `backoffLimit`.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mxjob, mpijob-v1]
      rules: [retries-stop-at-the-limit]
      cases: [init-container-keeps-failing]
      cause: "`../core/job.go:115` counts the restarts of Running pods only, and such a pod is Pending."
      tracker: "Related: [pytorch-operator#171](https://github.com/kubeflow/pytorch-operator/pull/171) and [kubernetes#77644](https://github.com/kubernetes/kubernetes/issues/77644), for the older operator and for batch Job"
    - what: The job says Running while its only pod's replacement waits for a node (a race).
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob]
      rules: [running-ends-with-the-last-pod]
      cases: [replacement-stays-pending]
      race: true
      cause: "`tensorflow/tfjob_controller.go:477` and `xgboost/xgboostjob_controller.go:372` set Running, and nothing withdraws it unless the loss was seen as a failure."
    - what: The job is Succeeded and counts no success (a race).
      profiles: [tfjob]
      rules: [exits-are-counted]
      cases: [cluster-is-too-small]
      race: true
      cause: "`tensorflow/tfjob_controller.go:387` lists the pods again after they were counted."
    - what: A job with a 63-character name is accepted, but never gets a status. A PyTorchJob's workers wait for their master for ever.
      rules: [replicas-are-started, running-is-reported, reaches-a-verdict]
      cases: [longest-name]
      cause: Its Services' names are too long, and `common/job.go:345` returns before the status is written.
      tracker: "[trainer#1101](https://github.com/kubeflow/trainer/issues/1101)"
    - what: Under `ExitCode`, a final failure leaves no completion time.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob]
      rules: [completion-time-is-set]
      cases: [exit-code, while-failing-unseen, while-backing-off]
      cause: "`common/pod.go:372` sets Failed without one. TFJob adds it, unless another pod is being restarted."
      tracker: "Related: [trainer#1642](https://github.com/kubeflow/trainer/issues/1642), on another route to failure"
    - what: "Under `cleanPodPolicy: All`, a job past its retry limit gets new pods (a race)."
      rules: [retries-stop-at-the-limit, finished-job-starts-no-pods, events-agree-with-the-verdict]
      cases: [cleanup-after-failure, write-fails-at-the-retry-limit, "two-features[retries-cleanup-all]"]
      race: true
      cause: "`common/job.go` deletes the pods before it writes Failed, so a write that is late or lost lets the job start afresh."
    - what: "While a quota denies one pod or Service, the status stands still: no count follows the other pods, and no verdict is written."
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mpijob-v1, mxjob]
      rules: [active-counts-are-true, progress-is-counted, reaches-a-verdict, stopped-pod-is-not-active, running-is-reported, events-agree-with-the-verdict]
      cases: [quota-denies-pods, while-backing-off, quota-denies-another-child]
      cause: "`common/job.go:342` and `:349` return before the status is written."
      tracker: "Related: [trainer#3671](https://github.com/kubeflow/trainer/issues/3671), for TrainJob"
    - what: A job that fails while it is Restarting goes on saying so.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mxjob]
      rules: [finished-job-is-not-running]
      cases: [while-failing-unseen, while-terminating, while-backing-off]
      cause: "`../util/status.go:142` withdraws only Running."
    - what: A role with 0 replicas gets a pod.
      profiles: [paddlejob, tfjob, jaxjob]
      rules: [pods-follow-the-spec]
      cases: [worker-only, unusable-spec]
      cause: "`../core/pod.go:77` makes room for at least one, and `common/pod.go:316` fills it."
    - what: A job that is resumed while a pod of its suspension is still being deleted fails.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mxjob]
      rules: [failure-needs-a-cause]
      cases: [while-suspending]
      cause: "`../core/status.go:47` counts that pod's exit code 143 as a failure."
    - what: "With `backoffLimit: 0`, a failed job counts its dead worker as active, and none as failed."
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob]
      rules: [exits-are-counted, active-returns-to-zero]
      cases: ["ttl-after-failure[retry-limit]"]
      cause: "`common/job.go:247` writes the verdict without counting the pods again. `docs/scenarios/uncounted-failure.yaml` shows it."
    - what: The job's pods read as ready while one has no node, so `waitForPodsReady` does not notice.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob]
      rules: [pods-ready-is-true]
      cases: [queue-waits-for-every-pod]
      cause: Kueue reads Running (`pkg/controller/jobs/kubeflow/kubeflowjob/kubeflowjob_controller.go:145`), which one running pod sets (`tensorflow/tfjob_controller.go:446`, and the like).
      tracker: "Related: [trainer#1711](https://github.com/kubeflow/trainer/issues/1711), where a maintainer notes that Running does not consider all pods"
    - what: Work that ended in time fails, if the operator is down until the deadline has passed.
      profiles: [tfjob, pytorchjob, xgboostjob, paddlejob, jaxjob, mpijob-v1, mxjob]
      rules: [timely-work-beats-the-deadline]
      cases: [work-ends-in-time-during-outage]
      cause: "`pkg/controller.v1/common/job.go:211` (in v1.9.4) tests the deadline before anything looks at the pods."
- release: training-operator v1.9.4 (MPIJob v1)
  profiles: [mpijob-v1]
  about: Lines are in `pkg/controller.v1/mpi/mpijob_controller.go`.
  defects:
    - what: Under `ExitCode`, a failed launcher is neither run again nor final, and the job is Restarting for ever.
      rules: [reaches-a-verdict, retryable-failure-is-retried]
      cases: [exit-code]
      cause: Line 601 does not look at the code, and line 360 takes any ended launcher for the end.
      tracker: "[trainer#1768](https://github.com/kubeflow/trainer/issues/1768), taken as a feature request; [trainer#2334](https://github.com/kubeflow/trainer/issues/2334)"
    - what: The workers' counts are wiped when the launcher ends.
      rules: [counts-are-kept, exits-are-counted, active-counts-are-true]
      cases: [scheduler-exits-early, exit-code]
      cause: Line 460 resets them, and line 362 has not listed the workers.
    - what: The job is Succeeded although a worker had failed first, if the operator sees both at once.
      rules: [fatal-failure-forbids-success]
      cases: [two-outcomes-at-once]
      cause: "The same: line 600 finds no failure to count."
    - what: An Event says `MPIJobFailed` about a job that succeeds (a race).
      rules: [events-agree-with-the-verdict]
      cases: [operator-restart-mid-job]
      race: true
      cause: Line 398 gives that reason to a second attempt to create the launcher, and a worker gets the same.
    - what: The job says Running while the launcher's replacement waits for a node.
      rules: [running-ends-with-the-last-pod]
      cases: [replacement-stays-pending]
      cause: Lines 485 and 584 set Running, and nothing withdraws it.
    - what: An Event says `MPIJobFailed` about a job that only waits for quota.
      rules: [events-agree-with-the-verdict]
      cases: [quota-denies-pods]
      cause: Line 398 gives that reason to any creation of the launcher that fails.
    - what: A job that is resumed while the launcher of its suspension is still being deleted fails.
      rules: [failure-needs-a-cause]
      cases: [while-suspending]
      cause: Line 430 takes that pod's exit code 143 for the launcher's failure.
- release: training-operator v1.7.0
  profiles: [mxjob]
  about: Paths are under `pkg`.
  defects:
    - what: The job is Succeeded when its scheduler exits, while workers run or later fail.
      rules: [success-needs-finished-work, events-agree-with-the-verdict]
      cases: [scheduler-exits-early]
      cause: "`controller.v1/mxnet/mxjob_controller.go:377` lets the scheduler decide."
      intended: "[trainer#1618](https://github.com/kubeflow/trainer/pull/1618). It stays a defect, since the API's `JobSucceeded` promises that every pod ended well. Reported in [mxnet-operator#38](https://github.com/kubeflow/mxnet-operator/issues/38)"
    - what: With 0 schedulers and 0 servers, the job is Succeeded at once.
      rules: [success-needs-finished-work]
      cases: [worker-only]
      cause: Line 371 lets every role of a one-worker job decide, the empty ones too.
      tracker: "[mxnet-operator#32](https://github.com/kubeflow/mxnet-operator/issues/32), for the older operator"
    - what: An Event says `MXJobSucceeded` about a failed job (a race).
      rules: [events-agree-with-the-verdict]
      cases: [scheduler-exits-early]
      race: true
      cause: Line 379 sends it even if Failed is already set.
    - what: Under `ExitCode`, a final failure leaves the job Restarting for ever.
      rules: [reaches-a-verdict]
      cases: [exit-code]
      cause: Line 390 does not look at the code.
      tracker: "[trainer#2044](https://github.com/kubeflow/trainer/issues/2044), for PyTorchJob"
    - what: "At the retry limit or the deadline, pods are deleted under `cleanPodPolicy: None`, and a TTL can delete the job before it says Failed."
      rules: [cleanup-keeps-pods, ttl-is-not-early]
      cases: [cleanup-after-failure, ttl-after-failure, "while-succeeded[deadline]"]
      cause: "`controller.v1/common/job.go:226` and `:230` clean up before the condition is set."
      tracker: "[trainer#3419](https://github.com/kubeflow/trainer/issues/3419) for the pods, fixed for the other kinds by [trainer#3420](https://github.com/kubeflow/trainer/pull/3420)"
    - what: A job with a TTL never reports that it is suspended.
      rules: [suspension-is-reported]
      cases: [suspended-job-has-no-ttl-yet]
      cause: "`controller.v1/common/job.go:425` fails for want of a completion time."
      tracker: "[trainer#2239](https://github.com/kubeflow/trainer/issues/2239), for TFJob"
    - what: A job without containers crashes the operator.
      rules: [operator-survives]
      cases: [unusable-spec]
      cause: "`apis/kubeflow.org/v1/defaulting_utils.go:20` takes container 0 before validation has run."
      tracker: "[trainer#1628](https://github.com/kubeflow/trainer/issues/1628) and [trainer#1842](https://github.com/kubeflow/trainer/issues/1842), for PyTorchJob"
    - what: A job past its retry limit gets new pods (a race).
      rules: [retries-stop-at-the-limit, finished-job-starts-no-pods, events-agree-with-the-verdict]
      cases: [write-fails-at-the-retry-limit, "two-features[retries-cleanup-running]", "feature-is-disturbed[retries-restart]", "feature-is-disturbed[retries-failed-write]"]
      race: true
      cause: "`controller.v1/common/job.go:226` deletes the pods before line 248 writes Failed, so a pass that has not seen that write starts afresh."
- release: mpi-operator v0.8.2
  profiles: [mpijob]
  about: Lines are in `pkg/controller/mpi_job_controller.go`.
  defects:
    - what: With a TTL of 0, a launcher that succeeded runs again, and the job gets no verdict (a race).
      rules: [finished-work-is-not-rerun, reaches-a-verdict]
      cases: ["ttl-passes[zero]"]
      race: true
      cause: The TTL removes the launcher Job (line 1567) before its end is seen, and line 679 makes a new one.
    - what: A few seconds of annotations by another client freeze the status for tens of seconds (a race).
      rules: [reaches-a-verdict, running-is-reported]
      cases: [second-writer]
      race: true
      cause: Line 1254 queues every update as a retry, so each one doubles the job's back-off.
    - what: The TTL never deletes the MPIJob.
      rules: [ttl-is-enforced]
      cases: [ttl-passes]
      cause: Line 1567 passes it to the launcher Job only.
      tracker: "[mpi-operator#644](https://github.com/kubeflow/mpi-operator/issues/644)"
    - what: "`cleanPodPolicy: All` leaves the launcher's pod."
      rules: [cleanup-removes-pods]
      cases: [counts-survive-completion]
      cause: Line 627 cleans up workers only.
      tracker: "[mpi-operator#643](https://github.com/kubeflow/mpi-operator/issues/643)"
    - what: The job says Running while the launcher's replacement waits for a node.
      rules: [running-ends-with-the-last-pod]
      cases: [replacement-stays-pending]
      cause: Line 1191 sets Running, and only a suspension or the end withdraws it.
    - what: The workers' counts are wiped when the job ends.
      rules: [counts-are-kept, exits-are-counted]
      cases: [support-fails]
      cause: Lines 747 and 1143 reset them, and a finished job's workers are not listed again.
    - what: A job whose name is too long is accepted, never finishes, and so keeps its quota.
      rules: [finished-means-never-again]
      cases: [queued-job-has-longest-name]
      cause: Line 610 sends an Event and writes no status.
      tracker: "Related: [mpi-operator#604](https://github.com/kubeflow/mpi-operator/issues/604), for an invalid pod template"
- release: JobSet v0.12.0
  profiles: [jobset]
  defects:
    - what: A failed JobSet's count of failed Jobs rises and falls again (a race).
      rules: [counts-are-kept, finished-status-is-frozen]
      cases: [deadline-waits-for-resumption, deadline-passes, "while-backing-off[deadline]"]
      race: true
      cause: "`pkg/controllers/jobset_controller.go:159` recounts after the end, while line 164 deletes a Job that is about to fail."
      situation: [deadline, failed, finished]
    - what: A JobSet with 0 replicas is accepted, never ends and does not say why.
      rules: [invalid-job-says-why]
      cases: [unusable-spec]
      cause: Line 199 tests for success only once some Job has succeeded.
- release: Trainer v2.3.0
  profiles: [trainjob]
  defects:
    - what: A failed TrainJob runs again when its JobSet is deleted.
      rules: [finished-job-starts-no-pods, verdict-is-final]
      cases: [children-are-deleted-after-verdict]
      cause: "`pkg/controller/trainjob_controller.go:100` removes Failed on every pass, so line 108 makes the JobSet again."
      tracker: "[trainer#3737](https://github.com/kubeflow/trainer/issues/3737) and [trainer#3779](https://github.com/kubeflow/trainer/issues/3779), with a later fix in [trainer#3891](https://github.com/kubeflow/trainer/pull/3891)"
    - what: A TrainJob that has passed its deadline gets new pods (a race).
      rules: [finished-job-starts-no-pods]
      cases: [deadline-passes]
      race: true
      cause: Line 178 deletes the JobSet, and the next pass makes it again, since it does not see Failed.
      situation: [deadline, failed, finished]
    - what: "`kubectl get` prints Suspended for a job that had succeeded when it was suspended."
      rules: [printed-state-agrees]
      cases: [finished-job-is-suspended]
      cause: Line 122 adds that condition after the verdict, and the column prints the last one (`pkg/apis/trainer/v1alpha1/trainjob_types.go:34`).
      tracker: "Related: [trainer#3666](https://github.com/kubeflow/trainer/issues/3666), the same column after a resumption"
    - what: A TrainJob with a 63-character name is accepted and never starts; only an Event says so.
      rules: [replicas-are-started]
      cases: [longest-name]
      cause: "`pkg/apis/trainer/v1alpha1/trainjob_types.go:37` allows a name that its JobSet may not have."
      tracker: "[trainer#2735](https://github.com/kubeflow/trainer/issues/2735)"
    - what: A job whose name is too long is accepted, never finishes, and so keeps its quota.
      rules: [finished-means-never-again]
      cases: [queued-job-has-longest-name]
      cause: Line 108 fails to make the JobSet, and is tried again for ever.
      tracker: "Related: [trainer#2735](https://github.com/kubeflow/trainer/issues/2735), which does not mention the quota"
- release: Volcano v1.15.1
  profiles: [volcano-job]
  about: Paths are under `pkg/controllers/job`. Its scheduler places no new pod beside one that has failed, so two cases are inconclusive.
  defects:
    - what: All counts drop to 0 a moment after the job ends. This fails nearly every case.
      rules: [counts-are-kept, exits-are-counted]
      cases: [all-succeed]
      cause: "`job_controller_actions.go:211` counts only the pods that it failed to delete, and line 229 stores that."
      tracker: "[volcano#4616](https://github.com/volcano-sh/volcano/issues/4616)"
    - what: While one pod is restarted, every count is 0, and stays so for as long as the new pod is denied.
      rules: [counts-are-kept, active-counts-are-true]
      cases: [retry-beside-finished-worker, while-backing-off]
      cause: The same lines.
      tracker: "Related: [volcano#5730](https://github.com/volcano-sh/volcano/pull/5730)"
    - what: "`maxRetry: 2` allows one retry."
      rules: [retries-are-not-cut-short]
      cases: [retry-limit-is-just-met]
      cause: "`state/restarting.go:35` fails the job as its second retry begins."
      tracker: "[volcano#2012](https://github.com/volcano-sh/volcano/issues/2012)"
    - what: A pod that fails while the controller is down is not retried, and no policy acts on it.
      rules: [retryable-failure-is-retried, reaches-a-verdict, failure-needs-a-cause]
      cases: [policy-decides-after-outage, feature-is-disturbed, while-backing-off-unseen]
      cause: Only an update raises `PodFailed` (`job_controller_handler.go:275`), and after a restart the pod is added (line 142).
      tracker: "[volcano#3967](https://github.com/volcano-sh/volcano/issues/3967), in a comment"
    - what: With `--job`, a job whose `TaskCompleted` policy should end it runs on for good, if that task ends while the controller is down.
      rules: [reaches-a-verdict]
      cases: [operator-restart-mid-job]
      cause: "The same: only an update raises that event (`job_controller_handler.go:285`)."
      tracker: "Related: [volcano#3967](https://github.com/volcano-sh/volcano/issues/3967)"
    - what: A job whose only pod fails ends before its `RestartPod` policy acts (a race).
      rules: [retries-are-not-cut-short]
      cases: [replacement-stays-pending]
      race: true
      cause: "`state/running.go:78` gives the verdict as soon as every pod has ended."
      tracker: "[volcano#3967](https://github.com/volcano-sh/volcano/issues/3967), for `RestartJob`"
    - what: A job that takes a deleted one's name gets no pods and no status, while later jobs are served (a race).
      rules: [replicas-are-started]
      cases: [delete-and-recreate]
      race: true
      cause: A late status write puts the deleted job back into the cache (`job_controller_actions.go:260`), which then refuses the new one (`../cache/cache.go:134`).
      tracker: "[volcano#5973](https://github.com/volcano-sh/volcano/issues/5973) for the symptom, and [volcano#3357](https://github.com/volcano-sh/volcano/issues/3357) for the deleted job in the cache"
    - what: A restart of the controller changes a finished job's `status.version`.
      rules: [finished-status-is-frozen]
      cases: [operator-restart-after-completion]
      cause: "`job_controller_actions.go:149` raises it on every pass."
      tracker: "Related: [volcano#1908](https://github.com/volcano-sh/volcano/issues/1908) and [volcano#3715](https://github.com/volcano-sh/volcano/issues/3715), about the duration that the same pass changed"
- release: KubeRay v1.7.0
  profiles: [rayjob, rayjob-http, rayjob-sidecar]
  about: Lines are in `ray-operator/controllers/ray/rayjob_controller.go`.
  defects:
    - what: A job that has failed at its deadline has the `jobStatus` RUNNING for good.
      rules: [state-field-agrees]
      cases: [deadline-passes]
      cause: Line 1234 sets only `jobDeploymentStatus`, and the dashboard is not asked again.
      tracker: "[kuberay#2314](https://github.com/ray-project/kuberay/issues/2314)"
    - what: A job that has failed for the loss of its head has the `jobStatus` RUNNING for good, if the operator had seen the work run.
      profiles: [rayjob]
      rules: [state-field-agrees]
      cases: [live-pod-is-lost, stopped-program-exits-zero]
      cause: Line 313 sets only `jobDeploymentStatus` when the new head does not know the work.
      tracker: "Related: [kuberay#2314](https://github.com/ray-project/kuberay/issues/2314), on other routes to failure"
    - what: In sidecar mode, a failed job has the `jobStatus` RUNNING for good, unless the operator had polled between the ends of the work and of the submitter (a race).
      profiles: [rayjob-sidecar]
      rules: [state-field-agrees]
      cases: [job-takes-some-seconds, missing-data-file, live-pod-is-lost]
      race: true
      cause: Line 281 fails the job for its submitter's exit code before line 301 asks the dashboard. The suite's submitter exits at once, which makes this likelier than with Ray's.
      tracker: "Related: [kuberay#2314](https://github.com/ray-project/kuberay/issues/2314)"
    - what: Work that ended in time fails, if the operator is down until the deadline has passed.
      rules: [timely-work-beats-the-deadline]
      cases: [work-ends-in-time-during-outage]
      cause: "`rayjob_controller.go:254` tests the deadline before line 301 asks the dashboard."
    - what: A job fails 30 s after its submitter has exited with 0, although the dashboard says that the work runs.
      profiles: [rayjob, rayjob-sidecar]
      rules: [work-outlives-its-submitter]
      cases: [submitter-exits-early]
      cause: Line 1272 has that time-out.
      intended: the time-out is deliberate, so the rule is advisory
      tracker: "[kuberay#4285](https://github.com/ray-project/kuberay/issues/4285)"
    - what: Work that has succeeded is failed, or run again, if the operator is busy or down for 30 s after the submitter has ended (a race).
      profiles: [rayjob]
      rules: [failure-needs-a-cause, finished-work-is-not-rerun, reaches-a-verdict]
      cases: [status-follows-pods-in-back-off, operator-restart-mid-job, work-ends-in-time-during-outage]
      race: true
      cause: Line 286 tests that time-out before line 301 asks the dashboard.
      tracker: "Related: [kuberay#4285](https://github.com/ray-project/kuberay/issues/4285), the same time-out"
    - what: A pod that is lost before the operator has seen it is replaced only five minutes later (a race).
      rules: [lost-pod-is-handled]
      cases: [while-unscheduled]
      race: true
      cause: "`expectations/scale_expectations.go:84` waits 30 s for that pod, and nothing queues the cluster again before `raycluster_controller.go:419` does."
      tracker: "Related: [kuberay#2150](https://github.com/ray-project/kuberay/pull/2150), which added the time-out for this"
- release: KubeRay v1.3.2
  profiles: [rayjob]
  about: Lines are in the same file.
  defects:
    - what: A job whose head is lost says Running for ever.
      rules: [lost-pod-is-handled, hosted-work-is-submitted]
      cases: [live-pod-is-lost]
      cause: The new head answers 404, on which line 257 acts only in HTTP mode.
      fixed: by v1.7.0
      tracker: "[kuberay#3903](https://github.com/ray-project/kuberay/issues/3903)"
    - what: A submitter that hangs keeps a job whose work has ended from its verdict.
      rules: [reaches-a-verdict]
      cases: [submitter-hangs]
      cause: Line 280 waits for the submitter's Job, with no limit.
      fixed: by v1.7.0
      tracker: "[kuberay#3553](https://github.com/ray-project/kuberay/issues/3553)"
- release: spark-operator v2.5.2
  profiles: [spark-application]
  about: Lines are in `internal/controller/sparkapplication/controller.go` unless a file is named.
  defects:
    - what: An application fails, with its driver running, if the status write after its submission is lost to a crash or a conflict.
      rules: [failure-needs-a-cause]
      cases: [crash-while-starting-job, second-writer]
      cause: Line 318 submits again, and `submission.go:86` takes the driver that exists for an error. A lost reply to the pod's creation ends the same way.
      tracker: "[spark-operator#2788](https://github.com/kubeflow/spark-operator/issues/2788)"
    - what: An application that succeeded fails, if its driver is collected before the operator looks.
      rules: [failure-needs-a-cause]
      cases: [deciding-pods-are-collected-unseen]
      cause: Line 978 takes a missing pod for a failure, and no finalizer keeps it.
      tracker: "[spark-operator#2755](https://github.com/kubeflow/spark-operator/issues/2755)"
    - what: An application whose driver has exited beside a sidecar gets no verdict.
      rules: [reaches-a-verdict]
      cases: [sidecar-never-exits]
      cause: "`event_filter.go:83` drops every change of a pod that leaves its phase as it is."
      tracker: "Related: [spark-operator#576](https://github.com/kubeflow/spark-operator/pull/576) and [spark-operator#867](https://github.com/kubeflow/spark-operator/pull/867), which added that verdict"
    - what: An application fails if the driver of a deleted one of the same name is still stopping.
      rules: [failure-needs-a-cause]
      cases: [pod-of-deleted-namesake-ends]
      cause: Both drivers have one name (`pkg/util/sparkapplication.go:49`), so the submission fails.
      tracker: "Related: [spark-operator#2283](https://github.com/kubeflow/spark-operator/issues/2283), for a rerun"
    - what: An application is COMPLETED although its node failed the driver's pod, if the program answered with exit code 0.
      rules: [evicted-work-is-not-success, success-needs-finished-work]
      cases: [stopped-program-exits-zero]
      cause: "`pkg/util/sparkapplication.go:308` lets the exit code outrank the phase Failed."
      tracker: "Related: [spark-operator#867](https://github.com/kubeflow/spark-operator/pull/867) lets the driver's container decide on purpose, with sidecars in mind"
    - what: A suspension uses up a retry.
      rules: [retries-are-not-cut-short]
      cases: ["two-features[suspend-retries]"]
      cause: Line 913 counts the resumption as an attempt, which `pkg/util/sparkapplication.go:94` holds against the limit.
    - what: An application that will be run again has a `terminationTime` until then.
      rules: [completion-time-marks-the-end]
      cases: [crash-heals]
      cause: Line 989 sets it at every end of the driver.
      tracker: "[spark-operator#2118](https://github.com/kubeflow/spark-operator/issues/2118). Related: [spark-operator#2767](https://github.com/kubeflow/spark-operator/issues/2767)"
    - what: A job reads as inactive while its driver and executors run.
      rules: [active-while-pods-run]
      cases: [queue-preempts-job]
      cause: "`controller.go:871` writes SUSPENDING before anything is deleted, and Kueue reads only RUNNING as active (`pkg/controller/jobs/sparkapplication/sparkapplication_controller.go:84`)."
    - what: A job reads as finished while its driver runs.
      rules: [finished-means-never-again]
      cases: [crash-while-starting-job, second-writer, pod-lands-in-a-suspension]
      cause: Kueue reads SUBMISSION_FAILED as finished (line 308 of that file), and a second submission gives that state.
- release: Argo Workflows v4.1.2
  profiles: [argo-workflow]
  about: Paths are under `workflow`. On `embedded` its executor is [played](workflows.md#a-workflow-engine).
  defects:
    - what: A workflow that takes a deleted one's name succeeds or fails with that one's pod, and runs nothing.
      rules: [success-needs-finished-work, each-workers-state-is-true, failure-needs-a-cause]
      cases: [pod-of-deleted-namesake-ends, delete-and-recreate]
      cause: "`controller/operator.go:1437` and `controller/workflowpod.go:969` find pods by the workflow's name, whoever owns them."
      tracker: "Related: [argo-workflows#6526](https://github.com/argoproj/argo-workflows/issues/6526) and [#8022](https://github.com/argoproj/argo-workflows/issues/8022)"
    - what: After a status write fails, the status stands still until a pod changes.
      rules: [stopped-pod-is-not-active, events-agree-with-the-verdict]
      cases: [write-fails-at-the-retry-limit, "feature-is-disturbed[deadline-failed-write]"]
      cause: "`controller/operator.go:836` logs the error, and does not queue the workflow again."
      tracker: "[argo-workflows#14641](https://github.com/argoproj/argo-workflows/issues/14641)"
    - what: A deadline passes unnoticed while no pod runs, and the workflow then gets no pods.
      rules: [deadline-is-enforced]
      cases: [deadline-passes, while-due]
      cause: "`controller/operator.go:353` sets its timer once, and the queue keeps only a workflow's earliest."
      tracker: "Related: [argo-workflows#13722](https://github.com/argoproj/argo-workflows/issues/13722), for a suspended one"
    - what: A workflow never ends if a pod is marked Failed on a lost node.
      rules: [lost-pod-is-handled]
      cases: [node-is-lost]
      cause: "`controller/taskresult.go:114` gives up on the executor's report only for a completed step, and a step is not completed without it."
      tracker: "Related: [argo-workflows#13533](https://github.com/argoproj/argo-workflows/issues/13533), for a deleted pod"
    - what: A workflow outlives its TTL if one deletion fails.
      rules: [ttl-is-enforced]
      cases: ["feature-is-disturbed[ttl-failed-write]"]
      cause: "`gccontroller/gc_controller.go:182` logs the error, and drops the workflow."
- release: Argo Workflows v3.5.10
  profiles: [argo-workflow]
  defects:
    - what: A workflow stays Running for good if a step's `wait` container is killed.
      rules: [reaches-a-verdict]
      cases: [added-container-is-killed]
      cause: The controller waits for a report that the executor has begun and cannot complete.
      fixed: by v3.5.15
      tracker: "[argo-workflows#13373](https://github.com/argoproj/argo-workflows/issues/13373)"
    - what: A workflow stays Running for good if a step's pod goes before its executor has completed its report.
      rules: [lost-pod-is-handled]
      cases: ["node-is-lost[evicted]", "node-is-lost[force-deleted]"]
      cause: The same wait, for a pod that no longer exists.
      fixed: by v3.5.15
      tracker: "[argo-workflows#13533](https://github.com/argoproj/argo-workflows/issues/13533)"
- release: Tekton Pipelines v1.15.0
  profiles: [tekton-taskrun, tekton-pipelinerun]
  about: Paths are under `pkg`. A PipelineRun's step whose pod was created unbeknown to its TaskRun never starts, so one case is inconclusive.
  defects:
    - what: A run's start time or completion time moves after it was written (a race).
      rules: [completion-time-is-final, start-time-is-stable]
      cases: [all-succeed, job-is-cancelled]
      race: true
      cause: A pass over a stale cache sets it again. On the conflict, `client/injection/reconciler/pipeline/v1/taskrun/reconciler.go:349` overwrites the newer status, as does its twin for PipelineRuns.
      tracker: "Related: [pipeline#5574](https://github.com/tektoncd/pipeline/issues/5574) and [pipeline#3126](https://github.com/tektoncd/pipeline/issues/3126)"
      situation: [any]
    - what: A TaskRun, also one of a PipelineRun, fails for good if its pod's creation is answered with a 500, or the reply is lost.
      rules: [failure-needs-a-cause, retries-are-not-cut-short, replicas-are-started, retryable-failure-is-retried]
      cases: [pod-creation-goes-wrong, "feature-is-disturbed[retries-failed-write]"]
      cause: "`reconciler/taskrun/taskrun.go:933` takes any error that it does not list for a permanent one."
      tracker: "[pipeline#3902](https://github.com/tektoncd/pipeline/issues/3902), [pipeline#10724](https://github.com/tektoncd/pipeline/issues/10724)"
    - what: A TaskRun that takes a deleted one's name fails with that one's pod, or gets its start time.
      profiles: [tekton-taskrun]
      rules: [failure-needs-a-cause, times-run-forwards]
      cases: [deadline-of-a-recreated-job, delete-and-recreate]
      cause: "`reconciler/taskrun/taskrun.go:1173` adopts a pod of the expected name, whoever owns it. The overwrite of a newer status also goes by name."
    - what: A TaskRun that fails for a missing Secret has no completion time.
      profiles: [tekton-taskrun]
      rules: [completion-time-is-set]
      cases: ["container-never-starts[missing-secret]"]
      cause: "`pod/status.go:637` marks it as failed, and sets none."
      tracker: "[pipeline#7807](https://github.com/tektoncd/pipeline/issues/7807)"
    - what: A PipelineRun that takes a deleted one's name succeeds or fails with that one's TaskRuns (a race).
      profiles: [tekton-pipelinerun]
      rules: [success-needs-finished-work, failure-needs-a-cause]
      cases: [delete-and-recreate, pod-of-deleted-namesake-ends]
      race: true
      cause: "`reconciler/pipelinerun/resources/pipelinerunresolution.go:832` takes the TaskRun of the expected name, whoever owns it."
- release: KubeDL v0.5.0
  profiles: [kubedl-tfjob]
  about: "`status.go` is in `controllers/tensorflow`, and `job.go` in `pkg/job_controller`. The profile turns off the feature gate `JobCoordinator`, with which the operator panics within seconds ([kubedl#274](https://github.com/kubedl-io/kubedl/issues/274), in a comment)."
  defects:
    - what: With a Chief of 0 replicas, the job is Succeeded before its worker starts.
      rules: [success-needs-finished-work]
      cases: [worker-only]
      cause: "`status.go:174` finds that all 0 have succeeded."
    - what: The job is Succeeded although a worker had failed first, or an Event contradicts its verdict (a race).
      rules: [fatal-failure-forbids-success, events-agree-with-the-verdict]
      cases: [two-outcomes-at-once]
      race: true
      cause: "`status.go:174` and `:224` judge each role by itself, and `pkg/util/status.go:133` keeps whichever verdict came first."
    - what: After a restart, the operator crashes at a job without a `successPolicy` whose worker 0 has succeeded.
      rules: [operator-survives]
      cases: [operator-restart-mid-job]
      cause: "`status.go:199` reads that field while it is nil."
    - what: A deadline passes unnoticed until something else wakes the job.
      rules: [deadline-is-enforced]
      cases: [deadline-passes]
      cause: "`job.go:174` tests it, and sets no timer."
    - what: Once its deadline has passed, a finished job's completion time is written again.
      rules: [completion-time-is-final]
      cases: [deadline-passes-after-success]
      cause: "`job.go:178` sets it on every pass."
    - what: "`backoffLimit` never ends a job under `ExitCode`, or one whose init container keeps failing."
      rules: [retries-stop-at-the-limit]
      cases: [retry-limit-is-exceeded, init-container-keeps-failing]
      cause: "`job.go:142` takes the retries from a queue that counts only failed passes, and `job.go:570` counts Running pods only."
    - what: Exit codes 128 and 255 are not retried, though the API says so.
      rules: [retries-are-not-cut-short]
      cases: [exit-code]
      cause: "`pkg/util/train/train_util.go:22` retries only four codes."
    - what: "`cleanPodPolicy: Running` leaves Pending pods."
      rules: [cleanup-removes-pods]
      cases: [cleanup-after-failure]
      cause: "`job.go:52` skips every phase but Running."
    - what: While a quota denies one pod, the status stands still.
      rules: [active-counts-are-true, progress-is-counted, stopped-pod-is-not-active]
      cases: [while-backing-off]
      cause: "`job.go:312` returns before the status is written."
    - what: The job says Running while no pod runs and a replacement waits, and Restarting after its verdict.
      rules: [running-ends-with-the-last-pod, finished-job-is-not-running]
      cases: [replacement-stays-pending, while-backing-off]
      cause: Nothing withdraws Running unless a failure was seen, and a verdict withdraws only Running.
- release: AppWrapper v1.2.1
  profiles: [appwrapper]
  defects:
    - what: A healthy job fails with `MissingComponent` when the operator's cache lacks the Job that it has just made.
      rules: [failure-needs-a-cause]
      cases: [stale-pods]
      cause: "`internal/controller/appwrapper/appwrapper_controller.go:263` trusts the cache, and allows no grace period or retry."
      tracker: "[appwrapper#416](https://github.com/project-codeflare/appwrapper/issues/416), with a fix proposed in [appwrapper#417](https://github.com/project-codeflare/appwrapper/pull/417)"
- release: paddle-operator v0.3.5
  profiles: [paddle-operator]
  about: Lines are in `controllers/paddlejob_controller.go`, or in `paddlejob_helper.go` beside it. No pod starts until each has an address, so the cases that keep one from its node are inconclusive.
  defects:
    - what: A job whose pod could not be created, as under a quota, never gets it.
      rules: [replicas-are-started, resize-is-followed]
      cases: [quota-denies-pods, "feature-is-disturbed[resize-failed-write]"]
      cause: Lines 232 and 243 drop the error, and nothing queues the job again.
    - what: The Event about a denied pod does not say why.
      rules: [blocked-job-says-why]
      cases: [denial-is-explained]
      cause: Line 335 leaves out the error.
    - what: Clean-up wipes the counts. This fails nearly every case whose job succeeds.
      rules: [counts-are-kept]
      cases: [all-succeed]
      cause: Line 299 counts afresh from the pods that are left.
    - what: A finished job that is being deleted starts a finished worker again (a race).
      rules: [finished-work-is-not-rerun]
      cases: [delete-and-recreate]
      race: true
      cause: Helper line 93 replaces Completed with Terminating, and line 242 goes on to make pods.
    - what: A finished job that keeps its pods makes any of them again that is deleted.
      rules: [finished-job-starts-no-pods, finished-work-is-not-rerun]
      cases: [children-are-deleted-after-verdict]
      cause: Lines 188 to 199 return only if there is clean-up to do, and the code after them makes pods.
    - what: A job that never had all its pods running at once has no start time.
      rules: [start-time-is-set]
      cases: [init-container-fails]
      cause: Helper line 178 waits for the phase Running.
    - what: A new job succeeds or fails with the pods of a deleted job of the same name.
      rules: [failure-needs-a-cause, success-needs-finished-work]
      cases: [delete-and-recreate, pod-of-deleted-namesake-ends]
      cause: Line 98 lists pods by their owner's name.
- release: DLRover v0.6.1
  profiles: [elasticjob]
  about: Paths are under `go/elasticjob`, and lines in `pkg/controllers/elasticjob_controller.go` unless a file is named.
  defects:
    - what: A finished job has no completion time. This fails nearly every case.
      rules: [completion-time-is-set]
      cases: [all-succeed]
      cause: Nothing writes the field that `pkg/common/api/v1/types.go:42` declares.
    - what: Workers are never counted.
      rules: [active-counts-are-true, progress-is-counted, exits-are-counted]
      cases: [all-succeed, scheduler-exits-early, support-fails]
      cause: "`main.go:177` watches only pods with `app.kubernetes.io/name`, which the master does not give them (`dlrover/python/master/scaler/pod_scaler.py:574`)."
    - what: A master that ends or is lost while the operator is down gives no verdict and gets no successor, and one that starts meanwhile is not seen to run.
      rules: [reaches-a-verdict, lost-pod-is-handled]
      cases: [operator-restart-mid-job, crash-while-starting-job, replacement-stays-pending]
      cause: After a restart a pod comes as a creation, at which line 201 does not set the phase.
    - what: A count falls below 0.
      rules: [counts-are-not-negative]
      cases: [crash-while-starting-job]
      cause: Line 211 takes a pod off a count to which line 201 never added it.
    - what: A job that has never started takes the verdict of a deleted one of the same name.
      rules: [success-needs-finished-work, failure-needs-a-cause]
      cases: [pod-of-deleted-namesake-ends]
      cause: Line 344 finds a pod's job by its name alone.
    - what: A job gets no master if one in another namespace has its name.
      rules: [replicas-are-started]
      cases: [one-name-in-two-namespaces]
      cause: Line 101 keeps jobs by name alone, so line 102 gives it the other's status.
    - what: A job whose master could not be created stays Created for ever. If only the reply was lost, it has no start time.
      rules: [replicas-are-started, start-time-is-set]
      cases: [submission-fails, pod-creation-goes-wrong]
      cause: The phase is stored although line 137 failed, and line 146 does not try again.
    - what: A job with a `restartCount` fails as its second master starts.
      rules: [retries-are-not-cut-short, failure-needs-a-cause]
      cases: [policy-decides]
      cause: "`pkg/controllers/master.go:124` drops that field from the cached job, so line 303 reads 0."
    - what: A job that has failed goes back to Running, and stays so (a race).
      rules: [verdict-is-final, counts-are-kept]
      cases: [status-conflict, node-is-lost]
      race: true
      cause: Line 166 forgets the job as it fails. The next pass reads the old status from a stale cache, and line 363 writes that over the verdict.
- release: DLRover 0.6.1 and ElasticDL 0.2.0rc3
  profiles: [dlrover, elasticdl]
  defects:
    - what: A failed batch that does not end its task is reported done, and its records are lost.
      rules: [failed-batch-fails-its-task]
      cases: [failed-batch-mid-task]
      cause: In DLRover `elastic_agent/sharding/client.py:144`, and in ElasticDL `worker/task_data_service.py:95`.
      tracker: "[elasticdl#1241](https://github.com/sql-machine-learning/elasticdl/issues/1241); none found for DLRover"
    - what: A task that runs out of retries is dropped, and the job succeeds.
      rules: [success-needs-every-record, failed-task-is-handed-out-again]
      cases: [task-always-fails]
      cause: In DLRover `master/shard/batch_dataset_manager.py:143`, and in ElasticDL `master/task_dispatcher.py:350`.
      intended: "[elasticdl#1854](https://github.com/sql-machine-learning/elasticdl/pull/1854) drops the task, to end a loop. Its design document says that a failed task is queued again. None found for DLRover"
- release: the releases of 2018
  profiles: [mxjob-v1beta1, tfjob-v1alpha2, tfjob-v1beta1, pytorchjob-v1alpha2]
  about: They are mxnet-operator `3d0112d`, tf-operator v0.3.0 and `55308d49`, and pytorch-operator `46e8cb6`, on Kubernetes 1.21. Files are in each controller's package, and lines are those of the first profile named.
  defects:
    - what: The job is Succeeded when its scheduler exits.
      profiles: [mxjob-v1beta1]
      rules: [success-needs-finished-work]
      cases: [scheduler-exits-early]
      cause: "`status.go:66` lets the scheduler decide."
      tracker: "[mxnet-operator#38](https://github.com/kubeflow/mxnet-operator/issues/38)"
    - what: With a scheduler or chief listed at 0 replicas, the job is Succeeded at once.
      profiles: [mxjob-v1beta1, tfjob-v1alpha2, tfjob-v1beta1]
      rules: [success-needs-finished-work]
      cases: [worker-only]
      cause: The same test finds that all 0 have succeeded.
      tracker: "[mxnet-operator#32](https://github.com/kubeflow/mxnet-operator/issues/32)"
    - what: The counts are wiped when the job ends. This fails nearly every case.
      profiles: [mxjob-v1beta1, tfjob-v1alpha2, pytorchjob-v1alpha2]
      rules: [counts-are-kept]
      cases: [counts-survive-completion]
      cause: "`controller.go:381` resets them."
      tracker: "[trainer#889](https://github.com/kubeflow/trainer/issues/889), fixed by [trainer#897](https://github.com/kubeflow/trainer/pull/897) and [pytorch-operator#132](https://github.com/kubeflow/pytorch-operator/pull/132)"
    - what: A restart moves Created to the end of the conditions.
      profiles: [mxjob-v1beta1, tfjob-v1alpha2, pytorchjob-v1alpha2]
      rules: [created-comes-first, verdict-comes-last]
      cases: [operator-restart-after-completion]
      cause: "`job.go:82` sets it for every job that the informer lists."
      tracker: "[pytorch-operator#88](https://github.com/kubeflow/pytorch-operator/issues/88)"
    - what: The job is Succeeded and Failed at once, or Succeeded after a failure (a race).
      profiles: [tfjob-v1alpha2, tfjob-v1beta1, pytorchjob-v1alpha2]
      rules: [verdicts-exclude-each-other, fatal-failure-forbids-success]
      cases: [two-outcomes-at-once]
      race: true
      cause: "`status.go:68` judges each role by itself, in a loop over a Go map."
    - what: A job that never had all of a role's pods running has no start time.
      rules: [start-time-is-set]
      cases: [cleanup-after-failure, worker-finishes-while-others-are-pending]
      cause: "`status.go:51` waits for that."
      tracker: "[trainer#1000](https://github.com/kubeflow/trainer/issues/1000), fixed by [trainer#1001](https://github.com/kubeflow/trainer/pull/1001)"
    - what: Exit codes 128 and 255 are not retried, though the API says so.
      rules: [retries-are-not-cut-short]
      cases: [exit-code]
      cause: "`pod.go:93` retries only 130, 137, 138 and 143."
      intended: "[trainer#518](https://github.com/kubeflow/trainer/pull/518). It stays a defect, since the API promises the whole range, as [website#443](https://github.com/kubeflow/website/issues/443) notes of the guide"
    - what: "`cleanPodPolicy: Running` leaves Pending pods."
      profiles: [mxjob-v1beta1, tfjob-v1alpha2, tfjob-v1beta1]
      rules: [cleanup-removes-pods]
      cases: [cleanup-after-failure]
      cause: "`job.go:118` skips every phase but Running."
      tracker: "[common#104](https://github.com/kubeflow/common/issues/104), for the later shared code"
    - what: "`cleanPodPolicy: Running` deletes finished pods too."
      profiles: [pytorchjob-v1alpha2]
      rules: [cleanup-keeps-pods]
      cases: [counts-survive-completion]
      cause: "`job.go:119` deletes all pods under any policy but None."
      tracker: "[pytorch-operator#194](https://github.com/kubeflow/pytorch-operator/pull/194)"
