apiVersion: v1
kind: Namespace
metadata: {name: reference-operator}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: reference-operator, namespace: reference-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reference-operator}
rules:
  - apiGroups: [reference.job-conformance.test]
    resources: [referencejobs]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [reference.job-conformance.test]
    resources: [referencejobs/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, create]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads, workloads/status, resourceflavors]
    verbs: [get, create, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reference-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reference-operator}
subjects:
  - {kind: ServiceAccount, name: reference-operator, namespace: reference-operator}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reference-operator, namespace: reference-operator}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: reference-operator}
  template:
    metadata:
      labels: {app: reference-operator}
    spec:
      serviceAccountName: reference-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: job-conformance/reference-operator
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
