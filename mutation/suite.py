"""The golden suite as a test of one copy of the engine, with no pipe between them."""

import importlib
import os
import resource
import signal
import sys
import traceback
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from twinstep.engines.client import EngineClient, EngineFailure
from twinstep.engines.replies import Played, Reply, decode
from twinstep.engines.spec import EngineSpec
from twinstep.families.story.sample_op import STRATEGIES, verify_sample
from twinstep.families.story.suite.exchanges import exchanges
from twinstep.families.story.suite.recorded import recording
from twinstep.formats.golden_rows import to_result
from twinstep.model.findings import Finding
from twinstep_kit import OpError

# CPU time, so that a busy machine kills no mutant. The whole suite takes a small part of it.
CPU_SECONDS = 20
MEMORY_BYTES = 2**30

R = TypeVar("R", bound=Reply)


class Outcome(IntEnum):
    """A child's exit status. None is 0 or 1, which an accident could give."""

    PASSED = 10
    WRONG_ANSWER = 11
    CRASH = 12
    HANG = 13


class _Crash(Exception):
    pass


class _InProcess(EngineClient):
    def __init__(self, package: Path) -> None:
        super().__init__(EngineSpec("mutant", ()))
        for name in [name for name in sys.modules if name.partition(".")[0] == package.name]:
            del sys.modules[name]
        sys.path.insert(0, str(package.parent))
        try:
            module = importlib.import_module(f"{package.name}.adapter")
            self.adapter = module.Adapter()
        except Exception as error:
            raise _Crash from error
        assert Path(str(module.__file__)).parent == package, "imported another copy of the engine"

    def request(self, request: dict[str, Any], kind: type[R], line_end: bytes = b"\n") -> R:
        try:
            reply = getattr(self.adapter, request["op"])(request)
            return decode(msgspec.json.encode({"id": 0, **reply}), kind)
        except OpError as error:
            return msgspec.convert({"id": 0, "error": {"code": str(error.code)}}, kind)
        except Exception as error:
            raise _Crash from error

    def ask(self, request: dict[str, Any], kind: type[R]) -> R:
        reply = self.request(request, kind)
        if reply.error:
            finding = Finding(engine="mutant", kind="crash", message=reply.error.code)
            raise EngineFailure(finding, reply.error.code)
        return reply


def judge(package: Path, first_rung: str = "") -> Outcome:
    """Run the suite in a child process, up to its first failure. `first_rung` only saves time."""
    cases = sorted(exchanges(), key=lambda exchange: exchange.case().rung != first_rung)
    recordings = [recording(strategy) for strategy in STRATEGIES]

    def passes(client: EngineClient) -> bool:
        if any(case.judge("mutant", case.expected, case.ask(client)) for case in cases):
            return False
        for program, golden in recordings:
            client.load(program.text)
            rows = list(golden.rows())
            play = {"op": "play", "steps": True, "runs": [{"choices": r.choices} for r in rows]}
            if client.ask(play, Played).runs != [to_result(row) for row in rows]:
                return False
            if verify_sample(client, golden):
                return False
        return True

    child = os.fork()
    if child == 0:
        status = 1
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 5))
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
            status = Outcome.PASSED if passes(_InProcess(package)) else Outcome.WRONG_ANSWER
        except EngineFailure:  # Such as `invalid_story` for a valid story.
            status = Outcome.WRONG_ANSWER
        except _Crash:
            status = Outcome.CRASH
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    # Any other status is a fault of this runner, and raises ValueError rather than count as a kill.
    return Outcome.HANG if status == -signal.SIGXCPU else Outcome(status)
