extends: reference
title: The reference operator, with every condition written at once and flipped in place
contract: {orderedConditions: false}
install:
  args: ["--defect={{ defect }}", --style=early]
