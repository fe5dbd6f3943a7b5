"""Starts Python engines as forks of a server that has already imported what they need.

Imports are most of an engine's start. A fork is still a process with pipes, a session and
an exit status of its own, so it can crash, hang and be killed. It shares the server's hash seed
and command line, so a script that could tell is started in the usual way, as is any other command.

This file is also the server's script.
"""

import atexit
import gc
import importlib
import io
import json
import os
import re
import runpy
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from threading import Lock

# None of our own code, since a script may bring an edited or released copy of it.
PRELOADED = (
    *("base64", "ctypes.util", "dataclasses", "decimal", "difflib", "hashlib"),
    *("importlib.metadata", "msgspec", "pkgutil", "shlex", "traceback"),
)
READ_AT_START = ("PYTHON", "LANG", "LC_", "LOCPATH", "TZ", "LD_", "MALLOC")
MAX_MESSAGE = 2**20
# Hashes, addresses, sets, and looks at the process itself.
COULD_TELL = re.compile(
    rb"\b(hash|id|set|frozenset)\(|\{[^{}:]*(,| for )[^{}:]*\}|psutil|getppid|sys\.(modules|flags)"
)

ONE_REQUEST_AT_A_TIME = Lock()


def settings_at_start(environment):
    """What a process takes from its starter, and what a fork therefore cannot change."""
    variables = {name: text for name, text in environment.items() if name.startswith(READ_AT_START)}
    return variables, os.sched_getaffinity(0)


FIRST_ENVIRONMENT = dict(os.environ)
SERVERS_SETTINGS = settings_at_start(FIRST_ENVIRONMENT) if sys.platform == "linux" else None


def start(command, **options):
    """Stand in for `subprocess.Popen`, as the harness calls it."""
    can_fork = SERVERS_SETTINGS and settings_at_start(options["env"]) == SERVERS_SETTINGS
    if can_fork and _is_plain_python(command, options["cwd"]):
        return Fork(command, **options)
    return subprocess.Popen(command, **options)


def _is_plain_python(command, folder):
    match command:
        case (sys.executable, "-P", "-m", "twinstep_story.adapter" | "twinstep_ink.bink_adapter"):
            return True
        case (sys.executable, script, *_) if (path := Path(folder or "", script)).is_file():
            return path.name == "fakes.py" or not COULD_TELL.search(path.read_bytes())
    return False


class Fork:
    """The part of `subprocess.Popen` that the harness uses."""

    def __init__(self, command, cwd, env, stdin, stdout, stderr, **_):
        self.args, self.returncode = command, None
        with ExitStack() as sent:
            if stdin == subprocess.PIPE:
                (stdin, self.stdin), (self.stdout, stdout) = _pipe(), _pipe()
                sent.enter_context(stdout)
            else:
                stdin = io.FileIO(os.devnull)
            sent.enter_context(stdin)
            request = {"words": command[1:], "folder": str(Path(cwd or "").absolute()), "env": env}
            self.pid = _ask(request, [stdin, stdout, stderr])

    def wait(self, timeout=float("inf")):
        deadline, pause = time.monotonic() + timeout, 0.001
        while self.returncode is None:
            self.returncode = _ask({"poll": self.pid})
            if self.returncode is None:
                if time.monotonic() >= deadline:
                    raise subprocess.TimeoutExpired(self.args, timeout)
                time.sleep(pause := min(2 * pause, 0.05))
        return self.returncode


def _pipe():
    reading, writing = os.pipe()
    return io.FileIO(reading), io.FileIO(writing, "w")


def _ask(request, files=()):
    with ONE_REQUEST_AT_A_TIME:
        socket.send_fds(_server(), [json.dumps(request).encode()], [f.fileno() for f in files])
        return json.loads(_server().recv(MAX_MESSAGE))


@cache
def _server():
    """Start the server, which ends when this process does, and give the socket to it."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            cwd="/",
            env=FIRST_ENVIRONMENT,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
    atexit.register(lambda: (ours.close(), server.communicate()))
    return ours


def _serve(channel):
    """Answer requests. In each fork, give the words that follow `python` in its command."""
    while True:
        message, streams, _, _ = socket.recv_fds(channel, MAX_MESSAGE, 3)
        if not message:
            os._exit(0)
        request = json.loads(message)
        if "poll" in request:
            ended, status = os.waitpid(request["poll"], os.WNOHANG)
            channel.send(json.dumps(os.waitstatus_to_exitcode(status) if ended else None).encode())
        elif os.fork():
            for stream in streams:
                os.close(stream)
        else:
            os.setsid()  # Before the reply, since the harness kills an engine by its session.
            channel.send(b"%d" % os.getpid())
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
                os.close(stream)
            os.chdir(request["folder"])
            os.environ.clear()
            os.environ.update(request["env"])
            return request["words"]


def _run(words):
    if words[:2] == ["-P", "-m"]:
        sys.argv = words[2:]
        runpy.run_module(words[2], run_name="__main__", alter_sys=True)
    else:
        sys.argv = words
        sys.path.insert(0, str(Path(words[0]).resolve().parent))
        runpy.run_path(str(Path(words[0]).absolute()), run_name="__main__")


if __name__ == "__main__":
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()  # Or each fork would copy the server's memory when it collects garbage.
    with socket.socket(fileno=int(sys.argv[1])) as channel:
        words = _serve(channel)
    _run(words)
