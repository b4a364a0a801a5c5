#!/usr/bin/env bash
# Kernel settings that a run needs. They change the whole machine, so only one that GitHub discards after the job gets them.
set -euo pipefail
[[ ${RUNNER_ENVIRONMENT:-} == github-hosted && ${RUNNER_OS:-} == Linux ]] || exit 0

# Ubuntu 24.04 restricts the user namespaces in which a host process or a task driver gets a network of its own.
# kind's containers each take an inotify instance.
sudo --non-interactive sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0 \
  fs.inotify.max_user_instances=8192 fs.inotify.max_user_watches=1048576 ||
  echo "The kernel's settings stay as they are. A run that needs others will say so."
