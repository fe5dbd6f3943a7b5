"""`faults --quick`: each fault meets only the cases that are recorded as catching it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ....engines.client import EngineFailure
from ....engines.pool import EnginePool, open_pool
from ....engines.processes import QUICK_NODE_START
from ....engines.replies import Reply
from ....engines.spec import EngineSpec, node
from ....errors import JobError
from ....model import Finding, Record
from ....parallel import thread_map
from ....resources import typescript_build
from ....suite.case import Case
from ....suite.ladder import run_suite
from ..suite.ladder import StorySuite
from .fault import Fault, faulty_engine
from .result import FaultResult, timeout_for

HOST = Path(__file__).with_name("host.mjs")
# Enough to make a start of Node cheap, and few enough to share the work among threads.
FAULTS_PER_HOST = 32


def try_quickly(
    faults: Sequence[Fault], cases: Sequence[Case], timeout: float, jobs: int
) -> Iterator[FaultResult]:
    """Gives a result for each fault, in no promised order. No cause is looked for."""
    # A fault that hangs goes first, so that others run while it is waited for.
    alone = sorted((f for f in faults if not _can_share(f)), key=lambda f: f.kind != "timeout")
    sharing = [fault for fault in faults if _can_share(fault)]
    hosts = -(-len(sharing) // FAULTS_PER_HOST)
    groups = [[fault] for fault in alone] + [sharing[first::hosts] for first in range(hosts)]
    attempt = partial(_try_group, cases={case.name: case for case in cases}, timeout=timeout)
    for results in thread_map(attempt, groups, jobs):
        yield from results


def _can_share(fault: Fault) -> bool:
    """Whether the fault shows in replies alone, and so needs no process of its own."""
    in_the_kit = any(edit.file.startswith("kit/") for edit in fault.edits)
    return fault.twin == "typescript" and fault.kind == "mismatch" and not in_the_kit


def _try_group(group: list[Fault], cases: Mapping[str, Case], timeout: float) -> list[FaultResult]:
    if not _can_share(group[0]):
        [fault] = group
        with (
            faulty_engine(fault) as engine,
            open_pool([engine], timeout_for(fault, timeout)) as pool,
        ):
            return [_try_fault(fault, cases, pool, pool.start())]
    command = (node(), "--experimental-vm-modules", str(HOST), str(typescript_build()))
    results = []
    with open_pool([EngineSpec("host", command, environment=QUICK_NODE_START)], timeout) as pool:
        for fault in group:
            try:
                pool.client.ask({"op": "become", "fault": fault.name}, Reply)
            except EngineFailure as failure:
                raise JobError(
                    f"the fault {fault.name} does not load: its host {failure}"
                ) from None
            results.append(_try_fault(fault, cases, pool, []))
    return results


def _try_fault(
    fault: Fault, cases: Mapping[str, Case], pool: EnginePool, bad_hellos: Sequence[Finding]
) -> FaultResult:
    # A case that has left the suite catches nothing, and so fails its fault.
    recorded = [cases[name] for name in fault.caught_by if name in cases]
    record = Record()
    run_suite(StorySuite(diagnosing=False), recorded, pool, bad_hellos, record, fault.advisory)
    return FaultResult(fault, record.outcomes(), quick=True)
