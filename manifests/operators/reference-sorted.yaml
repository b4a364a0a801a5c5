extends: reference
title: The reference operator, with its conditions sorted by type
contract: {orderedConditions: false}
status:
  conditionTypes: {created: Submitted}
install:
  args: ["--defect={{ defect }}", --style=sorted]
