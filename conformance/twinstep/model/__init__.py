"""The values that every layer shares. Import the common ones from here."""

from .conditions import Condition
from .findings import Aborted, Cause, Finding, Key, Kind
from .outcomes import Answer, Failure, RunOutcome
from .programs import Logic, Program, sha256
from .record import Outcomes, Record
from .report import WHOLE, Counts, Covered, Identity, Outcome, Report, Shard, Table, Verdict
from .runs import EVERY_STEP, FINAL_ONLY, Mode, Refusal, Result, Run, Step, Value
from .trace import Trace
