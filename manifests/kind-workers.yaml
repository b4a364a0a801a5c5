# Added to kind.yaml for a run whose cases harm nodes. The worker is repeated as --nodes says.
nodes:
  - role: control-plane
  - role: worker
    labels: {job-conformance/spare: "true"}
kubeadmConfigPatches:
  # The operator and all other pods stay on the first node, as in a cluster of one.
  - |
    kind: InitConfiguration
    nodeRegistration:
      taints: []
  - |
    kind: JoinConfiguration
    nodeRegistration:
      taints: [{key: job-conformance/spare, effect: NoSchedule}]
  # A node is missed after 20 s, not 50. It reports every 2 s, so a busy one still has ten chances.
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs:
        node-monitor-grace-period: 20s
        node-monitor-period: 2s
  - |
    kind: KubeletConfiguration
    nodeLeaseDurationSeconds: 8
