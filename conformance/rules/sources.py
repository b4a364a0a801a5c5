"""The public documents and reports that the rules rest on."""

from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Source:
    title: str
    url: str
    summary: str  # what it says that supports the rule


def upstream_report(repository: str, number: int, summary: str) -> Source:
    """An issue or a pull request: GitHub serves both under `issues`."""
    return Source(f"{repository}#{number}", f"https://github.com/{repository}/issues/{number}", summary)


def _document(title: str, repository: str, revision: str, path: str) -> partial[Source]:
    """At a fixed revision, so that the link keeps showing the text that was read."""
    return partial(Source, title, f"https://github.com/{repository}/blob/{revision}/{path}")


api_conventions = _document(
    "Kubernetes' API conventions",
    "kubernetes/community",
    "24e7d8f5409c1a0121394a613746e524f781e044",
    "contributors/devel/sig-architecture/api-conventions.md",
)
batch_api = _document("The batch/v1 API", "kubernetes/api", "v0.34.3", "batch/v1/types.go")
job_guide = _document(
    "Kubernetes' Job guide",
    "kubernetes/website",
    "003349eb377d3bb60538043e1aaaf50f397081ca",
    "content/en/docs/concepts/workloads/controllers/job.md",
)
kubeflow_api = _document("Kubeflow's v1 API", "kubeflow/trainer", "v1.9.4", "pkg/apis/kubeflow.org/v1/common_types.go")
tfjob_api = _document("The TFJob API", "kubeflow/trainer", "v1.9.4", "pkg/apis/kubeflow.org/v1/tensorflow_types.go")
jobset_api = _document("The JobSet API", "kubernetes-sigs/jobset", "v0.12.0", "api/jobset/v1alpha2/jobset_types.go")
kueue_interface = _document(
    "Kueue's job interface", "kubernetes-sigs/kueue", "v0.19.2", "pkg/controller/jobframework/interface.go"
)
kueue_reconciler = _document(
    "Kueue's job reconciler", "kubernetes-sigs/kueue", "v0.19.2", "pkg/controller/jobframework/reconciler.go"
)
rayjob_controller = _document(
    "KubeRay's RayJob controller", "ray-project/kuberay", "v1.7.0", "ray-operator/controllers/ray/rayjob_controller.go"
)
tekton_pipelines = _document("Tekton's guide to Pipelines", "tektoncd/pipeline", "v1.15.0", "docs/pipelines.md")
tekton_pipeline_runs = _document(
    "Tekton's guide to PipelineRuns", "tektoncd/pipeline", "v1.15.0", "docs/pipelineruns.md"
)
elasticdl_design = _document(
    "ElasticDL's design of data sharding",
    "sql-machine-learning/elasticdl",
    "0cbc361a722ab13657cff867c0722047c21cba61",
    "docs/designs/dynamic_data_sharding.md",
)
