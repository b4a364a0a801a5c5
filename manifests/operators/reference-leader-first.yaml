extends: reference
title: The reference operator, starting the other replicas once the leader runs
install:
  args: ["--defect={{ defect }}", --style=leader-first]
