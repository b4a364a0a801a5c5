kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  # Many cases run at once, and the default client rate limits would queue them behind one another.
  # With one replica of each controller, a lost lease on a busy machine could only do harm.
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs:
        kube-api-qps: "500"
        kube-api-burst: "500"
        leader-elect: "false"
    scheduler:
      extraArgs:
        leader-elect: "false"
  - |
    kind: KubeletConfiguration
    maxPods: 250
    # An operator that makes its own certificates waits for its Secret's volume to follow, by default up to 90 s.
    syncFrequency: 10s
    kubeAPIQPS: 500
    kubeAPIBurst: 500
