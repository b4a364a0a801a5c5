# What `job-conformance run --cluster existing` and `clean` need. See docs/existing-clusters.md.
apiVersion: v1
kind: Namespace
metadata: {name: job-conformance}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: job-conformance, namespace: job-conformance}
automountServiceAccountToken: false
---
# Cluster-wide, because a run's namespaces do not exist yet and RBAC cannot select them by label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: job-conformance}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create, list, patch, delete]
  # The jobs under test, and their companions. Add your own kind here, and remove those that you do not test.
  - apiGroups: [batch, batch.volcano.sh]
    resources: [jobs]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [kubeflow.org]
    resources: [tfjobs, pytorchjobs, xgboostjobs, paddlejobs, jaxjobs, mxjobs, mpijobs]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [tekton.dev]
    resources: [taskruns, pipelineruns]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [training.kubedl.io]
    resources: [tfjobs]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs, trainingruntimes]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [batch.paddlepaddle.org]
    resources: [paddlejobs]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [ray.io]
    resources: [rayjobs]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [elastic.iml.github.io]
    resources: [elasticjobs]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [reference.job-conformance.test]
    resources: [referencejobs]
    verbs: [create, list, watch, patch, delete]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [pods/proxy, pods/eviction, pods/binding]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [create, get, delete]
  - apiGroups: [""]
    resources: [nodes]  # to choose one for a pod that a case has held back
    verbs: [list]
  - apiGroups: [""]
    resources: [serviceaccounts, configmaps]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: job-conformance}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: job-conformance}
subjects:
  - {kind: ServiceAccount, name: job-conformance, namespace: job-conformance}
---
# Pull secrets that you keep in the namespace job-conformance can be read.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: read-pull-secrets, namespace: job-conformance}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: read-pull-secrets, namespace: job-conformance}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-pull-secrets}
subjects:
  - {kind: ServiceAccount, name: job-conformance, namespace: job-conformance}
---
# The roles below are bound to nobody. Bind those that you want.
# In the operator's namespace: notice its crashes, and keep its log.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: job-conformance-observe}
rules:
  - apiGroups: [apps]
    resources: [deployments/scale]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
# In the operator's namespace, for --allow-disruption.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: job-conformance-disrupt}
rules:
  - apiGroups: [apps]
    resources: [deployments/scale]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
# Cluster-wide, for --pull-secret: a run copies the secret to each of its namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: job-conformance-copy-secrets}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
# In the operator's namespace, for --proxy on: its Deployment is pointed at the fault proxy for the length of the run.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: job-conformance-reroute}
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, patch]
---
# Cluster-wide, for --proxy on: the proxy's relay pod, and the check that a request is the operator's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: job-conformance-proxy}
rules:
  - apiGroups: [""]
    resources: [pods, pods/portforward]
    verbs: [create, get]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
# Cluster-wide, for a profile with `workload.creates`: the suite creates the pods that the job's program would.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: job-conformance-created-pods}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
