# The reference operator's defects: `--operator reference --set defect=NAME`.
# `make mutants` runs each in its case, and demands that its rule catches it.
defects:
  scheduler-decides:
    summary: A scheduler that exits with 0 makes the job succeed.
    rule: success-needs-finished-work
    case: scheduler-exits-early[before-a-worker-fails]
    source: https://github.com/kubeflow/mxnet-operator/issues/38
  empty-role-succeeds:
    summary: A role with 0 replicas counts as finished, and the job succeeds at once.
    rule: success-needs-finished-work
    case: worker-only[others-zero-succeeded]
    source: https://github.com/kubeflow/mxnet-operator/issues/32
  one-worker-is-enough:
    summary: The first worker to finish makes the job succeed.
    rule: success-needs-finished-work
    case: one-worker-finishes-early[succeeded]
    source: https://github.com/kubernetes-sigs/jobset/issues/117
  failure-counts-as-done:
    summary: A worker that has ended counts as done, whatever its exit code.
    rule: success-needs-finished-work
    case: missing-data-file[only-worker]
    source: https://github.com/argoproj/argo-workflows/issues/3879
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
    source: https://github.com/argoproj/argo-workflows/issues/5337
  crash-on-empty-role:
    summary: A role with no containers crashes the operator.
    rule: operator-survives
    case: unusable-spec[no-containers]
    source: https://github.com/kubeflow/trainer/issues/1842
  invalid-job-waits:
    summary: A job that cannot run neither ends nor says why.
    rule: invalid-job-says-why
    case: unusable-spec[no-workers]
    source: https://github.com/kubeflow/trainer/issues/755
  invalid-job-is-reassured:
    summary: A job that cannot run says only what every job says, that its spec is valid.
    rule: invalid-job-says-why
    case: unusable-spec[no-workers]
  invalid-job-gets-the-usual-warning:
    summary: A job that cannot run gets only the warning that every job gets.
    rule: invalid-job-says-why
    case: unusable-spec[no-workers]
  namesake-pods-adopted:
    summary: A job takes the pods of its namesake in another namespace for its own.
    rule: replicas-are-started
    case: one-name-in-two-namespaces
    source: https://github.com/kubeflow/trainer/commit/1f3f29a0bbac00e0410b8fc9b0f32cdf710dda30
  final-failure-retried:
    summary: A failed pod is replaced although restarts are off.
    rule: final-failure-is-not-retried
    case: missing-data-file[first-worker]
    source: https://github.com/kubeflow/trainer/issues/555
  retry-never-starts:
    summary: A retryable failure is noted, and no new pod follows.
    rule: retryable-failure-is-retried
    case: crash-heals[replace]
    source: https://github.com/kubeflow/spark-operator/issues/858
  retry-limit-off-by-one:
    summary: The job fails with one retry left.
    rule: retries-are-not-cut-short
    case: retry-limit-is-just-met[replace]
    source: https://github.com/kubernetes/kubernetes/issues/92245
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
    source: https://github.com/kubernetes/kubernetes/issues/54870
  suspension-uses-a-retry:
    summary: Pods that a suspension stops count as failures.
    rule: failure-needs-a-cause
    case: suspension-is-no-failure
  status-claims-unmade-pods:
    summary: After a crash between the first status write and the pods, the pods never come.
    rule: replicas-are-started
    case: crash-while-starting-job[before-the-first-pod]
  second-submission-fails:
    summary: After a crash between the pods and the status write, the job fails because its pods exist.
    rule: failure-needs-a-cause
    case: crash-while-starting-job[between-pods-and-status]
    source: https://github.com/kubeflow/spark-operator/issues/2788
  verdict-in-two-writes:
    summary: The completion time follows the verdict in a second write, which a crash loses.
    rule: completion-time-is-set
    case: crash-while-ending-job
  lost-reply-duplicates-pod:
    summary: A pod creation whose reply is lost is repeated under a new name.
    rule: one-pod-per-replica
    case: pod-creation-goes-wrong[lose-reply]
  failed-creation-still-expected:
    summary: A pod whose creation met a server error is awaited for ever.
    rule: replicas-are-started
    case: pod-creation-goes-wrong[error]
  conflict-drops-verdict:
    summary: A verdict whose write meets a conflict is never written again.
    rule: reaches-a-verdict
    case: status-conflict[succeeded]
  cleanup-precedes-verdict:
    summary: At the retry limit the pods are deleted first, so a failed write lets the job start afresh.
    rule: retries-stop-at-the-limit
    case: write-fails-at-the-retry-limit
  first-dependency-is-enough:
    summary: A worker that waits for several others starts once the first of them has succeeded.
    rule: dependencies-come-first
    case: order-is-followed[fan-in]
  pending-dependency-counts-as-started:
    summary: A worker that waits for another's start gets a pod as soon as that one has one.
    rule: dependencies-come-first
    case: start-order-is-followed[chain]
  failed-dependency-counts-as-done:
    summary: A worker starts once those that it waits for have ended, however they ended.
    rule: nothing-follows-a-failure
    case: dependency-fails[chain]
  dependency-needs-its-pod:
    summary: A worker never starts if the pod of one that it waits for has been collected.
    rule: replicas-are-started
    case: order-is-disturbed[collection]
  skipped-worker-reads-succeeded:
    summary: A worker that never ran, since one before it failed, is reported as succeeded.
    rule: each-workers-state-is-true
    case: dependency-fails[chain]
  exit-handler-starts-early:
    summary: The exit handler starts once the first worker has ended.
    rule: exit-handler-runs-last
    case: exit-handler-runs[after-success]
  failure-skips-exit-handler:
    summary: A job that fails does not run its exit handler.
    rule: exit-handler-runs-last
    case: exit-handler-runs[after-failure]
  exit-handler-hides-failure:
    summary: A job whose exit handler succeeds has succeeded, whatever came before.
    rule: success-needs-finished-work
    case: exit-handler-runs[after-failure]
  restart-reruns-exit-handler:
    summary: A restarted operator runs the exit handler again.
    rule: finished-work-is-not-rerun
    case: exit-handler-ends-unseen
    source: https://github.com/argoproj/argo-workflows/issues/14392
  pending-job-ignores-cancel:
    summary: A job can be cancelled only while one of its pods runs.
    rule: cancelled-job-ends
    case: pending-job-is-cancelled
  cancelled-job-succeeds:
    summary: A cancelled job succeeds, since none of its replicas has failed.
    rule: cancelled-job-is-no-success
    case: job-is-cancelled[while-running]
  killed-container-is-awaited:
    summary: A job waits for ever for the report of an added container that was killed.
    rule: lost-pod-is-handled
    case: added-container-is-killed[alone]
    operator: reference-added-container
    source: https://github.com/argoproj/argo-workflows/issues/13373
  upgrade-loses-the-ledger:
    summary: A new build cannot read what an earlier one has recorded, and starts every replica again.
    rule: finished-work-is-not-rerun
    case: upgraded-while[partly-done]
  failure-leaves-finalizers:
    summary: A failed job keeps its finalizer on the pods that it stops.
    rule: finalizers-come-off
    case: pod-is-stuck-at-the-cleanup[failed]
    source: https://github.com/kubernetes/kubernetes/issues/109485
  lingering-pod-ends-the-retry:
    summary: A retry is given up if the old pod does not go at once.
    rule: retryable-failure-is-retried
    case: pod-is-stuck-at-a-retry
    source: https://github.com/kubeflow/spark-operator/issues/2905
  impossible-order-waits-for-ever:
    summary: A job whose workers wait for each other is accepted, and says nothing.
    rule: invalid-job-says-why
    case: impossible-order[cycle]
  stale-pods-fail-job:
    summary: A new job fails because its pods are not in the cache yet.
    rule: failure-needs-a-cause
    case: stale-pods
  stale-status-overwrites:
    summary: A status computed from a stale job overwrites the current one.
    rule: finished-work-is-not-rerun
    case: stale-job
  counts-wiped:
    summary: The replica statuses are emptied once the job has ended.
    rule: counts-are-kept
    case: counts-survive-completion[succeeded-cleanup-default]
    source: https://github.com/kubeflow/kubeflow/issues/1983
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
    source: https://github.com/kubeflow/trainer/blob/4445c12aa62e4345b0c2c6ac9b215a70eca46ed7/pkg/controller.v1/common/job.go#L128-L136
  active-count-stays:
    summary: A finished job keeps the active counts that it last had.
    rule: active-returns-to-zero
    case: all-succeed[one-worker]
    source: https://github.com/kubernetes/kubernetes/issues/64037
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
    source: https://github.com/kubeflow/pytorch-operator/issues/88
  restart-moves-running:
    summary: A restarted operator moves Running behind the verdict.
    rule: conditions-keep-their-order
    case: operator-restart-after-completion[succeeded]
    source: https://github.com/kubeflow/katib/issues/694
  running-follows-verdict:
    summary: Pods that outlive the verdict put Running=True after it.
    rule: verdict-comes-last
    case: counts-survive-completion[failed-cleanup-none]
    source: https://github.com/kubeflow/trainer/issues/712
  running-left-true:
    summary: Running stays True beside the verdict.
    rule: finished-job-is-not-running
    case: all-succeed[one-worker]
    source: https://github.com/kubeflow/trainer/commit/c3214b2448e9fdfa4e5f467834260f91791d7b81
  conditions-pile-up:
    summary: A changed condition is added instead of replaced.
    rule: condition-types-are-unique
    case: all-succeed[one-worker]
    source: https://github.com/volcano-sh/volcano/commit/fdb6ae056ea2798e027c5951df9e49fc7a5624f4
  deadline-fails-finished-job:
    summary: A deadline that passes after success adds Failed.
    rule: verdicts-exclude-each-other
    case: deadline-passes-after-success
    source: https://github.com/tektoncd/pipeline/issues/6812
  verdict-recomputed:
    summary: A successful job turns Failed when its pods are gone.
    rule: verdict-is-final
    case: pods-are-collected-after-verdict[succeeded]
    source: https://github.com/argoproj/argo-workflows/issues/4798
  state-field-misses-deadline:
    summary: On the deadline route, the state field is not set.
    rule: state-field-agrees
    case: deadline-passes[pending]
    source: https://github.com/ray-project/kuberay/issues/2314
  column-misses-failure:
    summary: "`kubectl get` prints Running for a failed job."
    rule: printed-state-agrees
    case: missing-data-file[only-worker]
    source: https://github.com/kubeflow/katib/issues/694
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
    source: https://github.com/kubeflow/trainer/pull/2159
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
  blocked-job-is-reassured:
    summary: A job that a quota holds back says only what every job says, that the quota is sufficient.
    rule: blocked-job-says-why
    case: denial-is-explained
  duration-keeps-rising:
    summary: A finished job's duration grows with each start of the operator.
    rule: finished-status-is-frozen
    case: operator-restart-after-completion[succeeded]
    source: https://github.com/volcano-sh/volcano/issues/3715
  completion-time-moves:
    summary: Each look at a finished job renews its completion time.
    rule: completion-time-is-final
    case: finished-job-is-annotated
    source: https://github.com/kubeflow/trainer/commit/6362623bc8ae59cde3c9119ffe4925f5e2508dbd
  no-start-time:
    summary: No start time is recorded.
    rule: start-time-is-set
    case: all-succeed[one-worker]
    source: https://github.com/kubeflow/trainer/issues/1641
  restart-resets-start-time:
    summary: A restarted operator renews a running job's start time.
    rule: start-time-is-stable
    case: operator-restart-mid-job[SIGKILL-still-running]
    source: https://github.com/broadinstitute/cromwell/issues/2662
  no-completion-time-on-failure:
    summary: A failed job has no completion time.
    rule: completion-time-is-set
    case: missing-data-file[only-worker]
    source: https://github.com/kubeflow/trainer/commit/a11a0ee35af4b01c0a445c2e5960b51f58cd9264
  completion-before-start:
    summary: The completion time lies before the start time.
    rule: times-run-forwards
    case: all-succeed[one-worker]
    source: https://github.com/ansible/awx/issues/12395
  verdict-dated-at-start:
    summary: The verdict carries the transition time of an earlier condition.
    rule: transition-time-follows-its-cause
    case: job-takes-some-seconds[succeeded]
    source: https://github.com/kubeflow/trainer/issues/806
  transition-time-stands-still:
    summary: Running becomes False and keeps its transition time.
    rule: transition-time-marks-the-change
    case: job-takes-some-seconds[succeeded]
    source: https://github.com/kubeflow/trainer/blob/4445c12aa62e4345b0c2c6ac9b215a70eca46ed7/pkg/util/status.go#L141-L144
  deadline-needs-an-event:
    summary: The deadline acts only when something else wakes the operator.
    rule: deadline-is-enforced
    case: deadline-passes[pending]
    source: https://github.com/kubeflow/trainer/issues/3358
  deadline-runs-while-suspended:
    summary: The deadline runs while the job is suspended.
    rule: failure-needs-a-cause
    case: deadline-waits-for-resumption
    source: https://github.com/argoproj/argo-workflows/issues/13722
  ttl-needs-an-event:
    summary: The TTL acts only when something else wakes the operator.
    rule: ttl-is-enforced
    case: ttl-passes[succeeded]
    source: https://github.com/kubeflow/trainer/issues/1533
  ttl-counts-from-start:
    summary: The TTL is counted from the job's start.
    rule: ttl-is-not-early
    case: ttl-passes[succeeded]
  ttl-postpones-cleanup:
    summary: A job with a TTL keeps its pods until that has passed, whatever its clean-up policy.
    rule: cleanup-removes-pods
    case: ttl-is-far-off[cleanup-running]
  ttl-and-deadline-leave-running:
    summary: Running stays True beside the verdict of a job that has both a TTL and a deadline.
    rule: finished-job-is-not-running
    case: two-features[deadline-ttl]
  restart-duplicates-pods:
    summary: A restarted operator starts every replica a second time.
    rule: one-pod-per-replica
    case: operator-restart-mid-job[SIGKILL-still-running]
    source: https://github.com/kubeflow/spark-operator/issues/2788
  restart-reruns-finished-job:
    summary: A restarted operator starts pods for a finished job.
    rule: finished-job-starts-no-pods
    case: operator-restart-after-completion[failed]
    source: https://github.com/stackabletech/spark-k8s-operator/issues/457
  gives-up-after-denial:
    summary: A job whose pods were once denied never starts.
    rule: replicas-are-started
    case: quota-denies-pods[all]
    source: https://github.com/volcano-sh/volcano/issues/1029
  long-name-never-starts:
    summary: A name that the API accepts gives pods that it refuses.
    rule: replicas-are-started
    case: longest-name
    source: https://github.com/kubeflow/trainer/issues/1101
  scale-down-ignored:
    summary: Surplus workers run on after a resize.
    rule: resize-is-followed
    case: resize[down]
    source: https://github.com/pytorch/elastic/issues/77
  suspension-leaves-pods:
    summary: A suspended job's pods run on.
    rule: suspended-job-runs-no-pods
    case: suspended-mid-run[once]
    source: https://github.com/kubeflow/spark-operator/issues/2961
  failure-leaves-pods:
    summary: Live pods stay when the last retry fails.
    rule: cleanup-removes-pods
    case: cleanup-after-failure[retry-limit-running]
    source: https://github.com/volcano-sh/volcano/issues/1718
  pending-pod-left:
    summary: The clean-up overlooks Pending pods.
    rule: cleanup-removes-pods
    case: cleanup-after-failure[exit-running]
    source: https://github.com/kubeflow/common/issues/104
  failed-pod-cleaned-up:
    summary: The failed pod is deleted under a policy that keeps it.
    rule: cleanup-keeps-pods
    case: cleanup-after-failure[exit-running]
    source: https://github.com/kubeflow/mpi-operator/issues/312
  pods-have-no-owner:
    summary: A deleted job leaves its pods behind.
    rule: deleted-job-leaves-no-pods
    case: ttl-passes[zero]
    source: https://github.com/stackabletech/spark-k8s-operator/issues/701
  pods-return-after-ttl:
    summary: A moment after its TTL has removed a job, its pods are created again.
    rule: finished-job-starts-no-pods
    case: ttl-passes[succeeded]
  counts-wiped-under-ttl:
    summary: A job that fails and is soon to expire counts nothing.
    rule: exits-are-counted
    case: ttl-passes[failed]
  init-failure-ignored:
    summary: A pod that failed in its init container has no result, and the job runs on.
    rule: reaches-a-verdict
    case: init-container-fails[never]
  init-crashes-not-counted:
    summary: Restarts of an init container do not count towards the retry limit.
    rule: retries-stop-at-the-limit
    case: init-container-keeps-failing
  any-exit-code-fails:
    summary: The 143 of a native sidecar fails a job whose work succeeded.
    rule: failure-needs-a-cause
    case: native-sidecar-is-stopped[succeeded]
  first-listed-container-decides:
    summary: The first entry of `containerStatuses` is taken for the main container.
    rule: failure-needs-a-cause
    case: second-container-fails
  failed-pod-needs-an-exit-code:
    summary: A pod that its node rejected is overlooked, since no container has a status.
    rule: lost-pod-is-handled
    case: node-rejects-pod
  running-container-outranks-phase:
    summary: A Failed pod on a lost node is taken for running, as its containers say.
    rule: lost-pod-is-handled
    case: node-is-lost[marked-failed]
  stopped-exit-zero-succeeds:
    summary: A pod that its node failed counts as done if its program exits with 0.
    rule: success-needs-finished-work
    case: stopped-program-exits-zero[failed-by-node]
  evicted-exit-zero-succeeds:
    summary: A pre-empted program that exits with 0 counts as done.
    rule: evicted-work-is-not-success
    case: stopped-program-exits-zero[preempted]
  deleted-exit-zero-succeeds:
    summary: A program that exits with 0 after its pod was deleted counts as done.
    rule: deleted-work-is-not-success
    case: deleted-program-exits-zero
  suspension-finishes-work:
    summary: The pods that a suspension stops count as done.
    rule: success-needs-finished-work
    case: suspended-program-exits-zero
  out-of-memory-taken-for-loss:
    summary: An out-of-memory kill is taken for a pre-emption, and retried for ever.
    rule: final-failure-is-not-retried
    case: out-of-memory[never]
  running-once-scheduled:
    summary: Running is reported for pods that have a node and no image.
    rule: running-needs-a-started-pod
    case: container-never-starts[missing-image]
  running-outlasts-pods:
    summary: Running stays True while the only pod waits for a node again.
    rule: running-ends-with-the-last-pod
    case: replacement-stays-pending[replace]
    source: https://github.com/volcano-sh/volcano/issues/2684
  waiting-job-says-suspended:
    summary: A job whose pods wait for a node again says that it is suspended.
    rule: suspension-needs-a-request
    case: replacement-stays-pending[after-a-loss]
  suspended-job-keeps-active-count:
    summary: A suspended job keeps the active counts that it last had.
    rule: stopped-pod-is-not-active
    case: suspended-mid-run[once]
  successes-counted-at-the-end:
    summary: Finished workers are counted only once the job has ended.
    rule: progress-is-counted
    case: one-worker-finishes-early[succeeded]
  failure-has-no-reason:
    summary: The Failed condition has no reason.
    rule: conditions-follow-the-conventions
    case: missing-data-file[only-worker]
  first-exit-sets-completion-time:
    summary: The first worker to finish gives the job a completion time.
    rule: completion-time-marks-the-end
    case: one-worker-finishes-early[succeeded]
  local-time-written-as-utc:
    summary: The completion time is an hour ahead.
    rule: times-are-not-in-the-future
    case: all-succeed[one-worker]
  queued-job-has-start-time:
    summary: A job that is created suspended gets a start time.
    rule: start-time-waits-for-resumption
    case: created-suspended
  deadline-checked-first:
    summary: After an outage, a job that had finished in time fails for its deadline.
    rule: timely-work-beats-the-deadline
    case: timely-work-succeeds
  restart-forgets-ttl:
    summary: A restarted operator sets no timer for a job that had finished.
    rule: ttl-is-enforced
    case: feature-is-disturbed[ttl-restart]
  restart-forgets-retries:
    summary: A restarted operator counts the retries from 0.
    rule: retries-stop-at-the-limit
    case: feature-is-disturbed[retries-restart]
  deleted-pod-of-finished-job-returns:
    summary: A finished job makes again a pod that is deleted.
    rule: finished-job-starts-no-pods
    case: children-are-deleted-after-verdict[failed]
  name-prefix-finds-pods:
    summary: A job takes the pods of any job whose name begins with its own.
    rule: replicas-are-started
    case: similar-names[prefix]
  leftover-pod-adopted:
    summary: A job takes the last pod of its deleted namesake for its own.
    rule: success-needs-finished-work
    case: pod-of-deleted-namesake-ends[succeeds]
  parallelism-ignored:
    summary: All workers start at once, whatever the job's parallelism.
    rule: parallelism-is-kept
    case: policy-decides[all-succeed]
  tolerated-failure-counts-as-success:
    summary: A failure that the policy tolerates counts towards its successes.
    rule: success-needs-finished-work
    case: policy-decides[first-fails-once]
    source: https://github.com/volcano-sh/volcano/issues/1046

  inactive-before-pods-stop:
    summary: A suspended job counts no pod as active before it has deleted them.
    rule: active-while-pods-run
    case: queue-preempts-job[throttled]
  suspended-job-keeps-its-quota:
    summary: A suspended job goes on reading as active.
    rule: inactive-once-suspended
    case: queue-preempts-job[plain]
  unstartable-job-keeps-its-quota:
    summary: A job whose name gives pods that the API refuses never finishes.
    rule: finished-means-never-again
    case: queued-job-has-longest-name
    source: https://github.com/kubernetes-sigs/kueue/issues/13413
  one-pod-makes-ready:
    summary: The job's pods read as ready once one of them runs.
    rule: pods-ready-is-true
    case: queue-waits-for-every-pod
  tolerations-dropped:
    summary: The tolerations that a queue sets do not reach the pods.
    rule: placement-reaches-the-pods
    case: queue-admits-job

  batch-error-dropped:
    summary: A task is reported with the outcome of its last batch, so an error in the middle is lost.
    rule: failed-batch-fails-its-task
    case: failed-batch-mid-task[middle]
    source: https://github.com/sql-machine-learning/elasticdl/issues/1241
  batch-error-hits-one-task:
    summary: A failed batch that spans two tasks fails only the task that it completes.
    rule: failed-batch-fails-its-task
    case: failed-batch-mid-task[spanning]
    source: https://pypi.org/project/dlrover/0.6.1/  # report_batch_done, in elastic_agent/sharding/client.py
  worker-carries-on:
    summary: A worker runs the rest of a task after a batch has failed, and only then reports the failure.
    rule: worker-stops-failed-task
    case: failed-batch-mid-task[first]
    source: https://github.com/sql-machine-learning/elasticdl/issues/1241
  task-not-queued-again:
    summary: The master strikes off a task that is reported failed.
    rule: failed-task-is-handed-out-again
    case: failed-batch-mid-task[last]
    source: https://github.com/sql-machine-learning/elasticdl/pull/1853
  hopeless-task-dropped:
    summary: A task whose retries have run out is dropped, and the job succeeds.
    rule: failed-task-is-handed-out-again
    case: task-always-fails
    source: https://github.com/sql-machine-learning/elasticdl/pull/1854
  dead-workers-task-forgotten:
    summary: The task of a worker that died is ignored.
    rule: dead-workers-task-is-handed-out-again
    case: worker-killed-mid-task
    source: https://github.com/sql-machine-learning/elasticdl/issues/1253
  success-with-tasks-left:
    summary: The job succeeds once its workers are gone, whatever is still queued.
    rule: success-needs-every-record
    case: worker-killed-mid-task
    source: https://pypi.org/project/dlrover/0.6.1/  # DistributedJobMaster.run, in master/dist_master.py
  exit-uncounted-twice:
    summary: A replica that succeeds is taken off the active count twice.
    rule: counts-are-not-negative
    case: all-succeed[one-worker]
  failed-submission-waits:
    summary: A job whose first pod was denied neither fails nor tries again.
    rule: replicas-are-started
    case: submission-fails
  silence-fails-job:
    summary: A work API that does not answer fails the job.
    rule: failure-needs-a-cause
    case: work-api-is-unreachable[succeeded]
    operator: reference-http
  stopped-work-succeeds:
    summary: Work that a user stops counts as finished.
    rule: success-needs-finished-work
    case: work-is-stopped
    operator: reference-http
  new-host-gets-no-work:
    summary: The pod that replaces a lost host is never given the work.
    rule: hosted-work-is-submitted
    case: live-pod-is-lost[worker-deleted]
    operator: reference-http
    source: https://github.com/ray-project/kuberay/issues/3903
  restart-submits-again:
    summary: A restarted operator submits running work again, under a new id.
    rule: hosted-work-is-submitted-once
    case: operator-restart-after-submission
    operator: reference-http
  verdict-waits-for-submitter:
    summary: Work that has ended gives no verdict until its submitter has exited.
    rule: reaches-a-verdict
    case: submitter-hangs[failed]
    operator: reference-submitter
    source: https://github.com/ray-project/kuberay/issues/3553
  created-pod-fails-job:
    summary: The failure of a pod that the workload created, and can do without, fails the job.
    rule: failure-needs-a-cause
    case: support-fails[last]
    operator: reference-driver
  created-pod-stays-active:
    summary: A pod that the workload created is still counted as active when it has ended.
    rule: stopped-pod-is-not-active
    case: support-fails[last]
    operator: reference-driver
  one-pod-too-many:
    summary: A job gets a pod for one more worker than it has.
    rule: pods-follow-the-spec
    case: all-succeed[one-worker]
  restart-replaces-pods:
    summary: A restart of the operator replaces every running pod.
    rule: running-pods-are-left-alone
    case: operator-restart-mid-job[SIGKILL-still-running]
  ready-count-only-rises:
    summary: The count of ready pods still includes one that has ended.
    rule: ready-and-terminating-counts-are-true
    case: one-worker-finishes-early[succeeded]
  first-indexes-listed:
    summary: The completed indexes are the first ones, whichever have succeeded.
    rule: listed-indexes-are-true
    case: one-worker-finishes-early[succeeded]
  success-announced-early:
    summary: SuccessCriteriaMet is True once any worker has succeeded.
    rule: interim-conditions-are-true
    case: one-worker-finishes-early[succeeded]
  generation-observed-once:
    summary: The observedGeneration stays that of the first spec.
    rule: observed-generation-is-true
    case: resize[up]
  failure-blames-first-worker:
    summary: A failure names the first worker, whichever failed.
    rule: failure-names-its-cause
    case: missing-data-file[last-worker]
  restarting-while-starting:
    summary: A job says Restarting until its first pods exist.
    rule: restart-needs-a-cause
    case: all-succeed[one-worker]
  block-never-withdrawn:
    summary: A job that a quota had blocked goes on saying so.
    rule: block-is-withdrawn
    case: quota-denies-pods[some]
  start-time-set-at-the-end:
    summary: The start time is written only with the verdict.
    rule: start-time-is-set
    case: all-succeed[one-worker]
  success-event-per-worker:
    summary: An Event announces success when the first worker has finished.
    rule: events-agree-with-the-verdict
    case: one-worker-finishes-early[succeeded]
  counts-wait-for-the-quota:
    summary: The counts stand still while a quota denies a pod.
    rule: active-counts-are-true
    case: quota-denies-pods[some]
  created-is-false:
    summary: The Created condition is never True.
    rule: creation-is-reported
    case: all-succeed[one-worker]
  success-is-a-warning:
    summary: Every Event is a Warning, even the one about success.
    rule: success-is-no-warning
    case: all-succeed[one-worker]
  pods-lack-a-controller:
    summary: The job owns its pods, and is not their controller.
    rule: pods-have-a-controller
    case: all-succeed[one-worker]
  event-precedes-verdict:
    summary: An Event announces the verdict while the job still waits for its pods to stop.
    rule: events-agree-with-the-verdict
    case: pod-is-slow-to-stop
  pods-never-restart:
    summary: A job that asks for restarts in place gets a new pod for each failure.
    rule: restart-in-place-keeps-the-pod
    case: crash-heals[in-place]
  restart-blanks-the-counts:
    summary: After a restart of the operator, the active counts are 0 for a moment.
    rule: active-counts-are-true
    case: operator-restart-mid-job[SIGKILL-still-running]
  restart-withdraws-running:
    summary: After a restart of the operator, a running job says for a moment that it is not.
    rule: running-is-reported
    case: operator-restart-mid-job[SIGKILL-still-running]
  phase-ignores-suspension:
    summary: The phase of a suspended job stays Running.
    rule: state-field-agrees
    case: suspended-mid-run[once]
  wanted-pods-count-as-active:
    summary: A pod that a quota denies is counted as active.
    rule: active-counts-are-true
    case: quota-denies-pods[some]
  node-loss-counts-twice:
    summary: A pod on a lost node counts as failed when it turns not ready, and again when it is evicted.
    rule: replica-counts-once
    case: running-node-is-lost
  unready-pod-gets-a-twin:
    summary: A pod that is not ready gets a second copy, and is left running.
    rule: one-pod-per-replica
    case: node-is-cut-off-briefly
  both-copies-count:
    summary: An evicted pod is replaced at once, and still counts if it exits with 0.
    rule: replica-counts-once
    case: evicted-pod-comes-back[never]
  second-loss-is-forgotten:
    summary: Of two pods that are lost together, only one is replaced.
    rule: lost-pod-is-handled
    case: node-is-drained
  denied-service-is-only-logged:
    summary: That the job's Service is denied shows only in the operator's log.
    rule: blocked-job-says-why
    case: quota-denies-another-child
  resumption-skips-a-lingering-pod:
    summary: A replica whose stopped pod is still there at the resumption never gets another.
    rule: replicas-are-started
    case: pod-is-stuck-at-a-suspension
  deleted-jobs-pods-keep-finalizers:
    summary: The pods of a job that is gone keep their finalizer.
    rule: finalizers-come-off
    case: pod-is-stuck-at-the-deletion
  suspension-stops-only-running-pods:
    summary: A pod that is created as its job is suspended runs on.
    rule: suspended-job-runs-no-pods
    case: pod-lands-in-a-suspension
  workload-leaves-out-a-role:
    summary: The job's Workload asks for no quota for its first role.
    rule: pods-stay-within-the-quota
    case: kueue-admits-job
  quota-freed-without-suspension:
    summary: A pre-empted job loses its quota, and is not suspended.
    rule: queue-keeps-to-its-quota
    case: kueue-preempts-job
  readmitted-job-stays-suspended:
    summary: A job that is admitted a second time is not resumed.
    rule: admitted-job-is-resumed
    case: kueue-readmits-job-at-once
  finished-job-keeps-its-quota:
    summary: The Workload of a finished job is never finished.
    rule: quota-is-given-back
    case: kueue-sees-job-end[failed]
  admission-passes-for-readiness:
    summary: A job's Workload says that its pods are ready as soon as it is resumed.
    rule: queue-learns-of-ready-pods
    case: kueue-waits-for-every-pod
  submitter-decides:
    summary: The submitter's exit with 0 is taken for the end of the work.
    rule: success-needs-finished-work
    case: submitter-exits-early
    operator: reference-submitter
  submitters-exit-fails-job:
    summary: Work that runs is given up once its submitter has exited with 0.
    rule: work-outlives-its-submitter
    case: submitter-exits-early
    operator: reference-submitter
  late-pod-outlives-its-job:
    summary: A pod that is created after its job was deleted keeps its finalizer.
    rule: deleted-job-leaves-no-pods
    case: pod-lands-after-its-job
  exit-during-a-write-is-lost:
    summary: A pod that ends while the status is being written is taken for counted.
    rule: reaches-a-verdict
    case: status-lands-late[of-a-success]
  vanished-pod-comes-back:
    summary: A deleted pod is replaced, although a loss is meant to be final.
    rule: lost-work-is-not-rerun
    case: lost-work-stays-lost
    operator: reference-patient
