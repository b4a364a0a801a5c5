extends: reference
title: The reference operator, looking at its jobs every 2 s
contract: {reactionTime: 4}  # one look decides, and the next finds the pods stopped
install:
  args: ["--defect={{ defect }}", --style=polling]
