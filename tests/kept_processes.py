"""Lends the tests' jobs Node engines that are already running, in place of new ones.

Node takes longer to start and warm up than most tests play. Loading a program gives an
engine a new game, so it can serve the next job. There is no time limit on its replies.
"""

import atexit
import subprocess
from collections import defaultdict

IDLE = defaultdict(list)
"""The processes that no job is using, by their command."""


class Lent:
    """A transport that hands its process back when it is closed, unless that has ended."""

    def __init__(self, spec):
        self.idle = IDLE[spec.command]
        try:
            self.process = self.idle.pop()
        except IndexError:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(spec.command, stdin=pipe, stdout=pipe, cwd="/")

    def exchange(self, request, timeout):
        self.process.stdin.write(request)
        self.process.stdin.flush()
        return self.process.stdout.readline().rstrip(b"\n")

    def finish(self, timeout, last_request=b""):
        return True, self.process.communicate(last_request)[0]

    def log(self):
        return None

    def kill(self):
        pass

    def close(self):
        if self.process.poll() is None:
            self.idle.append(self.process)


@atexit.register
def end_all():
    for processes in IDLE.values():
        for process in processes:
            process.communicate()
