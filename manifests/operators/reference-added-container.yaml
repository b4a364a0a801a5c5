extends: reference
title: The reference operator, with a container of its own in each pod
contract: {decidingContainers: main}
workload:
  addedContainers: {wait: {}}
features:
  main-container-decides: null
install:
  args: ["--defect={{ defect }}", --style=added-container]
