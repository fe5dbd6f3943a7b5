"""Engines that run inside the test's process, for unit tests that need no pipe."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from twinstep.engines.spec import EngineSpec
from twinstep.engines.transport import TransportError
from twinstep.job_support.context import open_job
from twinstep.job_support.settings import EngineSettings
from twinstep.model.programs import Program
from twinstep.model.record import Record
from twinstep_kit.game import game_handlers
from twinstep_kit.serve import responder


class InMemory:
    """A transport whose engine exits by raising SystemExit."""

    def __init__(self, hello, handlers):
        self.respond = responder(hello, handlers)

    def exchange(self, request, timeout):
        try:
            return self.respond(request).rstrip(b"\n")
        except SystemExit as stop:
            raise TransportError("crash", f"exited with status {stop.code}") from None

    def finish(self, timeout, last_request=b""):
        return True, self.respond(last_request) if last_request else b""

    def log(self):
        return None

    def kill(self):
        pass

    close = kill


class CallersThread(ThreadPoolExecutor):
    """A client's thread that does work at once, in the caller, while its engine is in memory."""

    def __init__(self, client):
        super().__init__(1)
        self.client, self.queued = client, []

    def submit(self, work, *arguments):
        self.queued = [future for future in self.queued if not future.done()]
        if self.queued or not isinstance(self.client._transport, InMemory):
            self.queued.append(super().submit(work, *arguments))
            return self.queued[-1]
        future = Future()
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)
        return future


class Observed:
    """A game whose state is `observe(taken, seed)`, where `taken` lists the choices so far."""

    def __init__(self, observe):
        self._observe = observe

    def load(self, program):
        pass

    def reset(self, seed):
        self.taken, self.seed = [], seed

    def choose(self, choice):
        self.taken.append(str(choice))

    def observe(self):
        return self._observe(self.taken, self.seed)


class Counter:
    """A game that counts its steps, for tests to change by subclassing."""

    slip = 0

    def load(self, program):
        pass

    def reset(self, seed):
        self.n = 0

    def choose(self, choice):
        self.n += 1

    def observe(self):
        return {"vars": {"n": self.n + self.slip * (self.n >= 2)}, "offered": ["a", "b"]}


class Slipping(Counter):
    slip = 1


def memory_engine(name, make_handlers):
    """`make_handlers()` gives a greeting and handlers, and is called for each fresh process."""
    return EngineSpec(name, (name,), transport=lambda spec: InMemory(*make_handlers()))


def memory_game(name, make_game, **options):
    options = {"name": name, "family": "test/1", **options}
    return memory_engine(name, lambda: game_handlers(make_game(), **options))


@contextmanager
def loaded(engines, text="", **settings):
    """A runner with this program loaded."""
    with open_job(EngineSettings(engines=engines, **settings), Record()) as context:
        runner = context.runner(Program("program", text))
        assert runner.load() == []
        yield runner
