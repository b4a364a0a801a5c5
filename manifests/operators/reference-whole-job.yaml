extends: reference
title: The reference operator, restarting the whole job on a retry
contract: {retryRestarts: job}
install:
  args: ["--defect={{ defect }}", --style=whole-job]
