extends: reference
title: The reference operator, with a phase and no conditions
contract: {orderedConditions: false}
status:
  conditions: null
  conditionTypes: null
  states:
    running: status.phase == 'Running'
    suspended: status.phase == 'Suspended'
    succeeded: status.phase == 'Succeeded'
    failed: status.phase == 'Failed'
install:
  args: ["--defect={{ defect }}", --style=phase]
