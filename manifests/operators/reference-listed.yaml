extends: reference
title: The reference operator, with its counts in a list
status:
  counts:
    active: status.roles[?role == '{{ role }}'] | [0].active
    succeeded: status.roles[?role == '{{ role }}'] | [0].succeeded
    failed: status.roles[?role == '{{ role }}'] | [0].failed
  ownRoles: {entries: status.roles, role: role}
  queue: {active: "status.roles[?active > `0`]"}
install:
  args: ["--defect={{ defect }}", --style=listed]
