# The reference operator's defects: `--operator reference --set defect=NAME`.
# `make mutants` runs each in its case, and demands that its rule catches it.
defects:
  scheduler-decides:
    summary: A scheduler that exits with 0 makes the job succeed.
    rule: success-needs-finished-work
    case: scheduler-exits-early[before-a-worker-fails]
  empty-role-succeeds:
    summary: A role with 0 replicas counts as finished, and the job succeeds at once.
    rule: success-needs-finished-work
    case: worker-only[others-zero-succeeded]
  one-worker-is-enough:
    summary: The first worker to finish makes the job succeed.
    rule: success-needs-finished-work
    case: one-worker-finishes-early[succeeded]
    source: https://github.com/kubernetes-sigs/jobset/issues/117
  failure-counts-as-done:
    summary: A worker that has ended counts as done, whatever its exit code.
    rule: success-needs-finished-work
    case: missing-data-file[only-worker]
    source: https://github.com/volcano-sh/volcano/issues/740
  success-checked-first:
    summary: With a failure and a success both in sight, success wins.
    rule: fatal-failure-forbids-success
    case: two-outcomes-at-once[failure-first]
    source: https://github.com/volcano-sh/volcano/issues/1046
  support-failure-ignored:
    summary: A dead parameter server is counted, and the job runs on.
    rule: reaches-a-verdict
    case: support-fails[last]
    source: https://github.com/kubeflow/trainer/issues/881
  collected-pod-fails:
    summary: A successful pod that is collected unseen fails the job.
    rule: failure-needs-a-cause
    case: finished-pod-is-collected[unseen]
    source: https://github.com/kubeflow/spark-operator/issues/2755
  collected-pod-reruns:
    summary: A successful pod that is collected unseen is run again.
    rule: finished-work-is-not-rerun
    case: finished-pod-is-collected[unseen]
    source: https://github.com/kubeflow/trainer/issues/1186
  lost-pod-ignored:
    summary: A replica whose pod is deleted gets no other, and the job runs on.
    rule: lost-pod-is-handled
    case: live-pod-is-lost[worker-deleted]
    source: https://github.com/ray-project/kuberay/issues/3903
  sidecar-blocks-verdict:
    summary: A lingering sidecar keeps a finished job unfinished.
    rule: reaches-a-verdict
    case: sidecar-never-exits[succeeded]
    source: https://github.com/ray-project/kuberay/issues/3553
  crash-on-empty-role:
    summary: A role with no containers crashes the operator.
    rule: operator-survives
    case: unusable-spec[no-containers]
  invalid-job-waits:
    summary: A job that cannot run neither ends nor says why.
    rule: invalid-job-says-why
    case: unusable-spec[no-workers]
    source: https://github.com/kubeflow/trainer/issues/2351
  namesake-pods-adopted:
    summary: A job counts the pods of its namesake in another namespace.
    rule: failure-needs-a-cause
    case: one-name-in-two-namespaces
  final-failure-retried:
    summary: A failed pod is replaced although restarts are off.
    rule: final-failure-is-not-retried
    case: missing-data-file[first-worker]
    source: https://github.com/kubeflow/trainer/issues/555
  retry-never-starts:
    summary: A retryable failure is noted, and no new pod follows.
    rule: retryable-failure-is-retried
    case: crash-heals[replace]
  retry-limit-off-by-one:
    summary: The job fails with one retry left.
    rule: retries-are-not-cut-short
    case: retry-limit-is-just-met[replace]
  healed-crash-fails:
    summary: A crash that healed in place is taken for the result.
    rule: failure-needs-a-cause
    case: crash-heals[in-place]
    source: https://github.com/kubeflow/pytorch-operator/pull/22
  retry-limit-per-replica:
    summary: Each replica gets the whole job's retry limit.
    rule: retries-stop-at-the-limit
    case: retry-limit-is-exceeded[replace-limit-2]
    source: https://github.com/kubernetes/kubernetes/issues/70251
  crashes-not-counted:
    summary: Restarts in place do not count towards the retry limit.
    rule: retries-stop-at-the-limit
    case: retry-limit-is-exceeded[in-place-limit-2]
    source: https://github.com/kubernetes/kubernetes/issues/109870
  suspension-uses-a-retry:
    summary: Pods that a suspension stops count as failures.
    rule: failure-needs-a-cause
    case: suspension-is-no-failure
  counts-wiped:
    summary: The replica statuses are emptied once the job has ended.
    rule: counts-are-kept
    case: counts-survive-completion[succeeded-cleanup-default]
  failure-not-counted:
    summary: A failed job counts no failed replica.
    rule: exits-are-counted
    case: counts-survive-completion[failed-cleanup-default]
    source: https://github.com/kubeflow/mpi-operator/pull/126
  pod-counted-twice:
    summary: A finished pod is counted both in the ledger and by itself.
    rule: counts-are-not-inflated
    case: all-succeed[every-role]
    source: https://github.com/kubernetes/kubernetes/issues/105200
  live-pods-counted-succeeded:
    summary: Replicas that still run are counted as succeeded when the job succeeds.
    rule: live-pods-are-not-counted-succeeded
    case: all-succeed[every-role]
  active-count-stays:
    summary: A finished job keeps the active counts that it last had.
    rule: active-returns-to-zero
    case: all-succeed[one-worker]
  active-count-missing:
    summary: Only the first replica of a role is counted as active.
    rule: active-counts-are-true
    case: all-succeed[every-role]
  terminating-pod-is-active:
    summary: A pod that is stuck in deletion is counted as active.
    rule: terminating-pod-is-not-active
    case: pod-stays-terminating
    source: https://github.com/kubeflow/common/pull/214
  restart-moves-created:
    summary: A restarted operator moves Created to the end of the conditions.
    rule: created-comes-first
    case: operator-restart-after-completion[succeeded]
  restart-moves-running:
    summary: A restarted operator moves Running behind the verdict.
    rule: conditions-keep-their-order
    case: operator-restart-after-completion[succeeded]
  running-follows-verdict:
    summary: Pods that outlive the verdict put Running=True after it.
    rule: verdict-comes-last
    case: counts-survive-completion[failed-cleanup-none]
  running-left-true:
    summary: Running stays True beside the verdict.
    rule: finished-job-is-not-running
    case: all-succeed[one-worker]
  conditions-pile-up:
    summary: A changed condition is added instead of replaced.
    rule: condition-types-are-unique
    case: all-succeed[one-worker]
  deadline-fails-finished-job:
    summary: A deadline that passes after success adds Failed.
    rule: verdicts-exclude-each-other
    case: deadline-passes-after-success
  verdict-recomputed:
    summary: A successful job turns Failed when its pods are gone.
    rule: verdict-is-final
    case: pods-are-collected-after-verdict[succeeded]
    source: https://github.com/argoproj/argo-workflows/issues/13086
  state-field-misses-deadline:
    summary: On the deadline route, the state field is not set.
    rule: state-field-agrees
    case: deadline-passes[pending]
    source: https://github.com/ray-project/kuberay/issues/2314
  column-misses-failure:
    summary: "`kubectl get` prints Running for a failed job."
    rule: printed-state-agrees
    case: missing-data-file[only-worker]
    source: https://github.com/ray-project/kuberay/issues/1233
  contrary-event:
    summary: A failed job also gets an Event that says it has completed.
    rule: events-agree-with-the-verdict
    case: missing-data-file[only-worker]
  running-while-pending:
    summary: Running is reported for pods that have no node.
    rule: running-needs-a-started-pod
    case: pods-stay-pending
    source: https://github.com/kubeflow/trainer/pull/1737
  running-not-restored:
    summary: Running does not come back after a resumption.
    rule: running-is-reported
    case: suspended-mid-run[once]
    source: https://github.com/kubeflow/trainer/pull/1866
  running-while-suspended:
    summary: Running stays True while the job is suspended.
    rule: suspension-is-reported
    case: suspended-mid-run[once]
  suspended-left-true:
    summary: Suspended stays True after a resumption.
    rule: resumption-is-reported
    case: created-suspended
  verdict-before-pods-stop:
    summary: Failed is announced while pods are still shutting down.
    rule: verdict-waits-for-terminating-pods
    case: pod-is-slow-to-stop
    source: https://github.com/kubernetes/kubernetes/issues/123775
  block-only-in-event:
    summary: A denial by quota is in an Event and not in the status.
    rule: blocked-reason-is-in-status
    case: denial-is-explained
    source: https://github.com/kubernetes/kubernetes/issues/90124
  block-unexplained:
    summary: A denial by quota shows nowhere.
    rule: blocked-job-says-why
    case: denial-is-explained
    source: https://github.com/kubeflow/trainer/issues/2351
  duration-keeps-rising:
    summary: A finished job's duration grows with each start of the operator.
    rule: finished-status-is-frozen
    case: operator-restart-after-completion[succeeded]
    source: https://github.com/volcano-sh/volcano/issues/1908
  completion-time-moves:
    summary: Each look at a finished job renews its completion time.
    rule: completion-time-is-final
    case: finished-job-is-annotated
  no-start-time:
    summary: No start time is recorded.
    rule: start-time-is-set
    case: all-succeed[one-worker]
    source: https://github.com/kubeflow/trainer/issues/1641
  restart-resets-start-time:
    summary: A restarted operator renews a running job's start time.
    rule: start-time-is-stable
    case: operator-restart-mid-job[SIGKILL-still-running]
  no-completion-time-on-failure:
    summary: A failed job has no completion time.
    rule: completion-time-is-set
    case: missing-data-file[only-worker]
    source: https://github.com/kubeflow/spark-operator/issues/841
  completion-before-start:
    summary: The completion time lies before the start time.
    rule: times-run-forwards
    case: all-succeed[one-worker]
  verdict-dated-at-start:
    summary: The verdict carries the transition time of an earlier condition.
    rule: transition-time-follows-its-cause
    case: job-takes-some-seconds[succeeded]
  transition-time-stands-still:
    summary: Running becomes False and keeps its transition time.
    rule: transition-time-marks-the-change
    case: job-takes-some-seconds[succeeded]
  deadline-needs-an-event:
    summary: The deadline acts only when something else wakes the operator.
    rule: deadline-is-enforced
    case: deadline-passes[pending]
    source: https://github.com/kubeflow/mpi-operator/issues/277
  deadline-runs-while-suspended:
    summary: The deadline runs while the job is suspended.
    rule: failure-needs-a-cause
    case: deadline-waits-for-resumption
  ttl-needs-an-event:
    summary: The TTL acts only when something else wakes the operator.
    rule: ttl-is-enforced
    case: ttl-passes[succeeded]
    source: https://github.com/kubeflow/trainer/issues/1533
  ttl-counts-from-start:
    summary: The TTL is counted from the job's start.
    rule: ttl-is-not-early
    case: ttl-passes[succeeded]
  restart-duplicates-pods:
    summary: A restarted operator starts every replica a second time.
    rule: one-pod-per-replica
    case: operator-restart-mid-job[SIGKILL-still-running]
    source: https://github.com/kubeflow/spark-operator/issues/2788
  restart-reruns-finished-job:
    summary: A restarted operator starts pods for a finished job.
    rule: finished-job-starts-no-pods
    case: operator-restart-after-completion[failed]
  gives-up-after-denial:
    summary: A job whose pods were once denied never starts.
    rule: replicas-are-started
    case: quota-denies-pods[all]
  long-name-never-starts:
    summary: A name that the API accepts gives pods that it refuses.
    rule: replicas-are-started
    case: longest-name
    source: https://github.com/kubernetes-sigs/kueue/issues/13413
  scale-down-ignored:
    summary: Surplus workers run on after a resize.
    rule: resize-is-followed
    case: resize[down]
  suspension-leaves-pods:
    summary: A suspended job's pods run on.
    rule: suspended-job-runs-no-pods
    case: suspended-mid-run[once]
  failure-leaves-pods:
    summary: Live pods stay when the last retry fails.
    rule: cleanup-removes-pods
    case: cleanup-after-failure[retry-limit-running]
    source: https://github.com/volcano-sh/volcano/issues/1718
  pending-pod-left:
    summary: The clean-up overlooks Pending pods.
    rule: cleanup-removes-pods
    case: cleanup-after-failure[exit-running]
  failed-pod-cleaned-up:
    summary: The failed pod is deleted under a policy that keeps it.
    rule: cleanup-keeps-pods
    case: cleanup-after-failure[exit-running]
  pods-have-no-owner:
    summary: A deleted job leaves its pods behind.
    rule: deleted-job-leaves-no-pods
    case: ttl-passes[zero]
