# How a run installs Kueue. `install` has the keys of a profile's, and --kueue-set fills the variables.
variables: {version: v0.19.2}
configuration:  # in place of the release's; the run adds the job's kind to `integrations`
  apiVersion: config.kueue.x-k8s.io/v1beta2
  kind: Configuration
  namespace: kueue-system
  metrics: {bindAddress: "0"}
  leaderElection: {leaderElect: false}
  clientConnection: {qps: 300, burst: 500}
  waitForPodsReady: {timeout: 1h, blockAdmission: false}  # it reports on the pods, and evicts no job for them
  featureGates: {VisibilityOnDemand: false}  # that server listens on every interface
install:
  manifests: "https://github.com/kubernetes-sigs/kueue/releases/download/{{ version }}/manifests.yaml"
  process:
    command: ["{{ binary }}", "--config={{ files }}/config.yaml"]
    webhook: {secret: kueue-webhook-server-cert}
    files:
      config.yaml:  # merged into `configuration`
        webhook: {host: 127.0.0.1, port: "{{ webhookPort }}", certDir: "{{ certDir }}"}
        health: {healthProbeBindAddress: "0"}
  deployment: {namespace: kueue-system, name: kueue-controller-manager}
