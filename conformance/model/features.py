"""What a profile can claim beyond the core."""

from enum import StrEnum


class Feature(StrEnum):
    RESTART_IN_PLACE = "restart-in-place"
    RESTART_BY_REPLACEMENT = "restart-by-replacement"
    RETRYABLE_EXIT_CODES = "retryable-exit-codes"
    RETRY_LIMIT = "retry-limit"
    DEADLINE = "deadline"
    TIMELY_WORK = "timely-work"
    TTL = "ttl"
    SUSPEND = "suspend"
    SUSPEND_KEEPS_PROGRESS = "suspend-keeps-progress"
    CLEANUP_NONE = "cleanup-none"
    CLEANUP_RUNNING = "cleanup-running"
    CLEANUP_ALL = "cleanup-all"
    PENDING_PODS = "pending-pods"
    POD_LOSS = "pod-loss"
    LOSS_IS_FINAL = "loss-is-final"
    POD_COLLECTION = "pod-collection"
    CHILD_COLLECTION = "child-collection"
    TERMINATING_PODS = "terminating-pods"
    VERDICT_AFTER_TERMINATION = "verdict-after-termination"
    SIDECARS = "sidecars"
    MAIN_CONTAINER_DECIDES = "main-container-decides"
    QUOTA = "quota"
    BLOCKED_REASON = "blocked-reason"
    INVALID_SPECS = "invalid-specs"
    LONG_NAMES = "long-names"
    NAME_REUSE = "name-reuse"
    CONCURRENT_WRITERS = "concurrent-writers"
    API_FAULTS = "api-faults"
    STALE_STATUS = "stale-status"
    LEADER_ELECTION = "leader-election"
    RESIZE = "resize"
    LARGE_JOBS = "large-jobs"
    POLICIES = "policies"
    DEPENDENCIES = "dependencies"
    START_ORDER = "start-order"
    EXIT_HANDLER = "exit-handler"
    CANCEL = "cancel"
    STOP = "stop"
    QUEUEING = "queueing"
    WORK_API = "work-api"
    SUBMITTER = "submitter"
    FAILED_SUBMISSION = "failed-submission"
    TASK_ACCOUNTING = "task-accounting"


ORDERS = (Feature.DEPENDENCIES, Feature.START_ORDER)
SHUTDOWNS = (Feature.CANCEL, Feature.STOP)

PROMISES: dict[Feature, str] = {
    Feature.RESTART_IN_PLACE: "A job can ask that a failed container restarts inside its pod.",
    Feature.RESTART_BY_REPLACEMENT: "A job can ask that a failed pod is replaced by a new one.",
    Feature.RETRYABLE_EXIT_CODES: "A job can ask that exit codes from 128 are retried and others are final.",
    Feature.RETRY_LIMIT: "A job can limit its retries.",
    Feature.DEADLINE: "A job can limit how long it runs.",
    Feature.TIMELY_WORK: "Work that beat the deadline has succeeded, however late the operator looks.",
    Feature.TTL: "A finished job can ask to be deleted after a time.",
    Feature.SUSPEND: "A job can be suspended and resumed.",
    Feature.SUSPEND_KEEPS_PROGRESS: "Replicas that finished before a suspension stay finished.",
    Feature.CLEANUP_NONE: "A job can ask that all its pods stay when it ends.",
    Feature.CLEANUP_RUNNING: "A job can ask that its live pods go, and its finished pods stay, when it ends.",
    Feature.CLEANUP_ALL: "A job can ask that all its pods go when it ends.",
    Feature.PENDING_PODS: "The status stays true while pods wait for a node.",
    Feature.POD_LOSS: "A live pod that is deleted or evicted is replaced, or fails the job.",
    Feature.LOSS_IS_FINAL: "Work whose pod is lost is not run again, unless the job asks for retries.",
    Feature.POD_COLLECTION: "A replica's result outlives its pod.",
    Feature.CHILD_COLLECTION: "A replica's result outlives the child object that ran it.",
    Feature.TERMINATING_PODS: "A pod that is being deleted is not counted as active.",
    Feature.VERDICT_AFTER_TERMINATION: "The verdict waits until the job's pods have stopped.",
    Feature.SIDECARS: "A pod may hold a second container; the job ends once both have.",
    Feature.MAIN_CONTAINER_DECIDES: "The main container's exit decides, even while a sidecar runs on.",
    Feature.QUOTA: "A job whose pods are denied starts once they are allowed.",
    Feature.BLOCKED_REASON: "A job whose pods are denied says so, in its status or in an Event.",
    Feature.INVALID_SPECS: "A job that cannot run is refused, ended or explained, and harms no other.",
    Feature.LONG_NAMES: "Any name that the API accepts works.",
    Feature.NAME_REUSE: "Jobs that share a name, over time or across namespaces, stay apart.",
    Feature.CONCURRENT_WRITERS: "Other clients may write the job's metadata at any time.",
    Feature.API_FAULTS: "The status stays true through a stale pod cache, failed writes and a crash at any write.",
    Feature.STALE_STATUS: "No work is repeated while the operator's cache lacks its own status writes.",
    Feature.LEADER_ELECTION: "A second replica of the operator takes over when the leader dies.",
    Feature.RESIZE: "The number of workers can change while the job runs.",
    Feature.LARGE_JOBS: "A job may have 100 replicas.",
    Feature.POLICIES: "A job can choose another rule for its success, failure or retries, and is held to that.",
    Feature.DEPENDENCIES: "A worker can wait for others, and gets no pod until they have all succeeded.",
    Feature.START_ORDER: "A worker can wait for others, and gets no pod until they have all started.",
    Feature.EXIT_HANDLER: "A worker can be the job's exit handler, which runs once the others have ended, however.",
    Feature.CANCEL: "A job can be cancelled: its pods stop, and it fails.",
    Feature.STOP: "A job can be stopped: its pods stop, its exit handler runs, and it fails.",
    Feature.QUEUEING: "A queue such as Kueue can suspend and place the job, and free its quota on its word.",
    Feature.WORK_API: "The job follows its work through an HTTP API, which may fall silent or be told to stop it.",
    Feature.SUBMITTER: "The verdict comes although the pod that submitted the work is lost, or never exits.",
    Feature.FAILED_SUBMISSION: "A job whose first pod is denied fails, or starts once pods are allowed.",
    Feature.TASK_ACCOUNTING: "A master hands out the data as tasks, and hands out again what did not get done.",
}
