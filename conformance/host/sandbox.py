"""Becomes a task driver, with a clean environment and, if asked, a network of its own.

Run as a script: sandbox.py private|shared VARIABLES_AS_JSON PROGRAM [ARGUMENT]...
"""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
from pathlib import Path

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
# A proxy, a kubeconfig or a PYTHONPATH of the user's would each change what is tested.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "TMPDIR")


def leave_the_network() -> None:
    """Inside a user namespace, so that it takes no privilege."""
    if sys.platform != "linux":
        raise OSError("only Linux has network namespaces")
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWUSER | _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), f"unshare: {os.strerror(ctypes.get_errno())}")
    for name, text in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
        Path("/proc/self", name).write_text(text, encoding="utf-8")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def main() -> None:
    network, variables, *command = sys.argv[1:]
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | json.loads(variables)
    try:
        if network != "shared":
            leave_the_network()
    except OSError as error:
        sys.exit(str(error))
    try:
        os.execvpe(command[0], command, {**env, "TASK_NETWORK": network})
    except OSError as error:
        sys.exit(f"Cannot run {command[0]}: {error.strerror}. Check `tasks.command` in the profile.")


if __name__ == "__main__":
    main()
