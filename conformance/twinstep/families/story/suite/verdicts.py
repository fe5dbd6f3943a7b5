"""Comparing an op's reply with the expected one."""

from typing import Any

from ....comparison.coherence import wrong_digest, wrong_step_count
from ....comparison.mismatches import mismatch
from ....engines.replies import Played, Reply
from ....model import Finding, Mode
from ....text import clipped, counted, quoted, shared_length
from ..replies import Digests, Draws, Sampled
from ..sample_op import wrong_path

SOURCE = "the spec"


def wrong_reply(
    engine: str, request: dict[str, Any], expected: Reply, actual: Reply, skipped_draws: int
) -> Finding | None:
    def differs(message: str, field: str, ours: Any, theirs: Any) -> Finding:
        return Finding(
            engine=engine,
            kind="mismatch",
            message=message,
            field=field,
            expected=ours,
            actual=theirs,
        )

    def miscounted(noun: str, ours: list[Any], theirs: list[Any], rule: str | None) -> Finding:
        message = f"gave {counted(len(theirs), noun)} where {len(ours):,} are due"
        return Finding(engine=engine, kind="protocol", message=message, rule=rule)

    match expected, actual:
        case _ if expected == actual:
            return None
        case Digests(digests=ours), Digests(digests=theirs):
            if len(ours) != len(theirs):
                return miscounted("digest", ours, theirs, None)
            index = shared_length(ours, theirs)
            text = quoted(clipped(request["texts"][index], 80))
            return differs(f"wrong digest of {text}", "digest", ours[index], theirs[index])
        case Draws(draws=ours), Draws(draws=theirs):
            if len(ours) != len(theirs):
                return miscounted("draw", ours, theirs, None)
            index = shared_length(ours, theirs)
            message = f"wrong draw {skipped_draws + index + 1:,} from seed {request['seed']}"
            return differs(message, "draw", ours[index], theirs[index])
        case Played(runs=due), Played(runs=given):
            if len(due) != len(given):
                return miscounted("result", due, given, "play.results")
            index = shared_length(due, given)
            finding = wrong_step_count(engine, given[index], Mode(request["steps"])) or mismatch(
                engine, SOURCE, due[index], given[index]
            )
            assert finding is not None
            if finding.field == "digest":
                finding = wrong_digest(engine, given[index]) or finding
            choices = max(due[index].choices, request["runs"][index].get("choices", []), key=len)
            return finding.but(run=index, choices=choices)
        case Sampled(runs=paths, next_seed=seed), Sampled(runs=walked, next_seed=reported):
            if len(paths) != len(walked):
                return miscounted("path", paths, walked, "sample.next-seed")
            return wrong_path(engine, SOURCE, range(len(paths)), paths, walked) or differs(
                "walks the right paths, but ends with another seed", "next_seed", seed, reported
            )
    codes = [reply.error and reply.error.code for reply in (expected, actual)]
    return differs(
        "accepts an invalid story" if codes[0] else "refuses a valid story", "error", *codes
    )
