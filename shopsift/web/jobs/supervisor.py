"""Runs a command for only as long as this process's standard input stays open.

The server holds the other end of that pipe. Every system closes a dead process's pipes, so the
command ends with the server even if that was killed. This is a process of its own because a thread
in the command could not run while a library holds the interpreter's lock.
"""

import os
import signal
import subprocess
import sys
import threading
import time

from filelock import FileLock

SECONDS_TO_STOP = 10


def main() -> None:
    lock, *command = sys.argv[1:]
    # The command of a killed server may still be ending when the next server starts one.
    with FileLock(lock):
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        # The signal goes to the whole process group, and this process must outlive the rest.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        threading.Thread(target=_end_with_input, args=(process.pid,), daemon=True).start()
        sys.exit(process.wait() and 1)


def _end_with_input(pid: int) -> None:
    """Wait for the input to close, and then end the command and its workers."""
    os.read(0, 1)
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        os.killpg(os.getpid(), signal.SIGTERM)
        time.sleep(SECONDS_TO_STOP)
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
