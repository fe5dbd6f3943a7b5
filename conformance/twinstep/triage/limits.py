"""The bounds on the work that one finding may cost, each with its reason.

Work is counted, so that a seed always gives the same finding. Only the search for places is timed.
"""

from dataclasses import dataclass

from ..running.runner import Runner

MAX_FINDINGS = 10
"""A program shows this many findings, since later ones are most often consequences."""

SHRINK_PLAYS = 45
"""Shrinking may play the failing run's length this often by default. With the other stages, a run
that takes a second then gives its finding in about a minute."""
STARTS_PER_BUDGET = 120
"""The default budget buys this many process starts, which is enough to halve a history of runs."""
STARTS_PER_PAGE = 4
"""A new page in a browser counts as this many starts, since it is slower to start than Node."""
MAX_TRIES = 6_000
"""Each try has a cost of its own, however few steps it plays."""
MAX_CRASHES = 12
"""A try that crashes costs a restart and a second play, step by step."""
SHORT_RUN = 64
"""In a run of at most this length, spans are tried at every start, and other routes are sought."""
BRANCH_STEPS = 8
"""The two runs of a checksum's finding part within this many steps of the state that they share."""
BUDGETS_FOR_TWO_STATES = 4
"""Such a finding gets this many of the least budgets, since few cuts keep its checksums equal."""
LEAST_RESUMED_RUN = 100
"""A shorter run is played from its start, as a restore may cost as much as a hundred steps."""
PRUNING_STORIES, PRUNING_CRASHES, CHARACTERS_PER_STORY = 1_500, 150, 10_000
"""`fuzz` tries this many smaller stories, of which a long one counts for several."""

CONFIRMING_LOADS, CONFIRMING_STEPS = 20, 200
"""A failing run is repeated in this many loads, as far as these steps allow. An engine that flips
a coin at each load escapes 20 once in a million times."""
LEAST_CONFIRMING_STEPS = 40
"""Without shrinking, repeats cost no more than the job did, or than these steps. A tiny job would
otherwise have none, and call a random engine a mismatch."""
CHEAP_STARTS = 4
"""Without shrinking, an engine that is not blamed is restarted only until it has had this many
starts. For a browser or a JVM, starts are nearly all of a job."""
STEADY_TRIES, UNSTEADY_TRIES = 6, 30
"""A failure that shows in 6 tries of 6 is taken to show always. Any other is counted in 30."""
FIRST_TRIES, MORE_TRIES = 4, 12
"""A condition is tried a few times before the others are, and more often as a last resort."""
EXPECTED_FAILURES, MAX_RERUN_TRIES = 12, 1_000
"""A rerun makes enough tries to expect 12 failures while the bug is there."""
STAND_IN_RUNS = 40
"""This many sampled runs stand in for earlier runs that are not known."""

OTHER_RUNS, OTHER_PLAYS, LEAST_OTHER_STEPS = 24, 4, 1_000
"""A pattern must fit up to 24 other failing runs, within 4 times the failing run's length."""
STEPS_PAST_A_DIFFERENCE = 64
"""Another run is played this far past its first difference."""
FOLLOWED_VALUES, BRIEFLY_FOLLOWED_VALUES = 1_200_000, 32_000
"""Following a difference may decode this many values, and the other runs an eighth as many. The
second figure is for `--shrink 0`, where decoding would otherwise cost more than playing."""
HIDING_ROUNDS = 3
"""Failing runs are compared again behind this many harmless differences in a row."""
TRACED_FAILING_RUNS, TRACED_SAMPLES, TRACED_SAMPLE_STEPS = 12, 4, 40
"""Places are sought in up to 12 failing runs. Four short sampled runs help to pair expressions."""
TRACED_STEPS, TRACED_BYTES = 500, 2_500_000
"""Each engine is traced for at most this many steps and bytes of log, which hold about 200,000
values. A finding whose own run passes either has no places."""
ENOUGH_TRACED_BYTES = 800_000
"""No further run is traced past this, since pairing expressions takes longer than it helps."""
ALTERED_STEPS_PAST = 20
"""A repair is also tried on this many steps after a run's failure."""
ALTERED_EVALUATIONS, ALTERING_SECONDS = 14_000_000, 10.0
"""Each engine tries repairs for this many evaluations. The seconds stop a game whose steps are slow
in code that cannot be counted, such as a physics library."""
TRACING_SECONDS_PER_JOB = 60.0
"""A job starts no further search for places once they have taken this long. One bug may give a
finding in each of a hundred levels, and the first few have its lines."""


@dataclass
class Budget:
    """The steps that shrinking one failure may play. A process start counts as `start_steps`."""

    steps: int = 0
    start_steps: int = 0
    used: int = 0
    tries: int = 0

    @classmethod
    def of(cls, runner: Runner, length: int, least_budgets: int = 1) -> "Budget":
        """Give the budget of `--shrink`, or else the default for a failing run of this length."""
        default = max(least_budgets * runner.least_shrink_steps, SHRINK_PLAYS * (length + 1))
        steps = default if runner.shrink_steps is None else runner.shrink_steps
        return cls(steps, default // STARTS_PER_BUDGET)

    @property
    def left(self) -> int:
        return 0 if self.tries >= MAX_TRIES else max(0, self.steps - self.used)

    def charge(self, steps: int, starts: int) -> None:
        self.used += steps + starts * self.start_steps
        self.tries += 1

    def share(self, parts: int) -> "Budget":
        """Give a new budget of one part in so many, for work after this one is spent."""
        return Budget(self.steps // parts, self.start_steps)
