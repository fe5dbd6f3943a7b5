"""The values that every layer shares. Import the common ones from here.

A `Run` is played and gives a `Result`. Where results differ there is a `Failure`, which triage
turns into a `Finding`. Work adds its findings and counts to a `Record`, and a job makes its
`Report` from that. Nothing here talks to an engine.
"""

from .conditions import Condition
from .findings import Aborted, Cause, Finding, Key, Kind
from .outcomes import Answer, Failure, RunOutcome
from .programs import Logic, Program, sha256
from .record import Outcomes, Record
from .report import WHOLE, Counts, Covered, Identity, Outcome, Report, Shard, Table, Verdict
from .runs import EVERY_STEP, FINAL_ONLY, Mode, Refusal, Result, Run, Step, Value
from .trace import Trace
