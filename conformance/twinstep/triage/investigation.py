"""The pipeline that takes one failure to a finding."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ..errors import JobError
from ..model import Failure, Finding, Run
from ..model.conditions import FreshProcess, TwoStates
from ..running.failing_runs import failing_runs
from ..running.runner import Runner, Source
from ..state import DigestState
from . import limits
from .confirm import blame, confirm, frequency
from .explain import ask_the_others, with_advice, with_cause, with_condition_in_words
from .follow import follow
from .limits import Budget
from .locate import locate
from .marks import shrink_to_mark, with_first_mark
from .math_calls import with_math_call
from .reproducer import Reproducer
from .rerun import with_replay_command
from .resuming import Checkpoint
from .scenario import Scenario, cut_at_its_step
from .shrink import shrink
from .thrown import with_thrown

OUT_OF_BUDGET = (
    "shrinking stopped when its budget ran out (raise it with --shrink), so a simpler run may show"
    " this too"
)


class Investigation:
    """One failure on its way to a finding.

    `finding` gives the best that is known at any time, and asks no engine, so Ctrl-C loses nothing.
    A job overrides `recorded` where a recording is one side, and `with_rerun` where `replay` is
    not the command that shows the finding again.
    """

    def __init__(self, runner: Runner, origin: Failure) -> None:
        self.origin = origin
        self.symptom = origin.finding
        """The finding as the job first met it."""
        self.job_steps = 0
        """How many steps the job played. Without shrinking, a finding costs no more in repeats."""
        self.may_resume = True
        """Whether shrinking may start from saves. It may not where a self-check has failed."""
        self.remark: str | None = None
        """A line to end the finding's detail with."""
        self._shown: tuple[int, int] | None = (0, 0)
        self._cut_short = False
        self._explained: Finding | None = None
        self.go_on_with(runner, origin)

    def go_on_with(self, runner: Runner, failure: Failure) -> None:
        """Start from another form of the same failure, such as one in a smaller program."""
        first = self.origin.finding
        self.runner, self.whole_run = runner, failure.uncut or failure.run
        failure = replace(failure, failing_runs=self.origin.failing_runs)
        self.origin = failure.reworded(run=first.run, occurrences=first.occurrences)
        self.budget = self._new_budget(failure)
        self._aim_at(self.origin)

    def recorded(self, number: int | None) -> Source | None:
        """Give the recording of the run with this number, if it stands in for the reference."""
        return None

    def with_rerun(self, finding: Finding) -> Finding:
        if finding.choices is None:
            return finding
        rerun = with_replay_command(self.runner, finding.as_the_state_shows_it())
        return finding.but(reproduce=rerun.reproduce) if finding.effect else rerun

    @property
    def failure(self) -> Failure:
        """The simplest form of the failure that has shown so far."""
        return self._reproducer.failure

    def finding(self) -> Finding:
        finding = self._explained or self._described(cut_at_its_step(self.failure))
        return self.with_rerun(finding.with_detail(self.remark))

    def run(self, known: Sequence[Finding] = ()) -> None:
        """Take the stages in order, unless the failure turns out to be one of the known ones."""
        origin = self.origin
        found: Failure | None = origin
        if condition := origin.finding.condition:  # `replay` or an audit has tried it already.
            self._shown = condition.shown
            if isinstance(condition, TwoStates) and self.budget.steps:
                shrink(self._reproducer)
            self._explain(cut_at_its_step(self.failure))
            return
        if origin.finding.field == "load" or self._is_among(known, origin):
            return
        if not origin.condition:
            found = self._between_sides()
        if found and found.condition:
            if self._is_among(known, found):
                return
            found = self._against_itself(found)
        if found := found or self._after_earlier_runs():
            self._explain(found)
        else:
            message = f"{origin.finding.message}; this run does not fail when it is played again"
            self._explained = origin.finding.but(message=message, choices=None)

    def _is_among(self, known: Sequence[Finding], failure: Failure) -> bool:
        key = failure.finding.key()
        self._explained = next((each for each in known if each.key().covers(key)), None)
        return self._explained is not None

    def _between_sides(self) -> Failure | None:
        """Locate, confirm, shrink and confirm. It gives a condition if an engine is unsteady."""
        origin = self.origin
        forms = [origin]
        if self._reproducer.scenario.recorded:  # A recording holds the result of the whole run.
            forms = [replace(origin, run=self.whole_run)]
        elif located := locate(self._reproducer):
            forms = [located]
            if origin.run.picks and not located.run.picks and origin.mode == located.mode:
                # Choices may go wrong only where they are given as picks.
                forms.append(replace(origin, run=origin.run.prefix(located.run.length())))
        for form in forms:
            self._aim_at(form)
            if found := self._confirm(form, last=form is forms[-1]):
                break
        else:
            return None
        self._aim_at(found)
        scenario = self._reproducer.scenario
        fixed = found.condition or scenario.recorded or found.run.picks
        if fixed or origin.shrunk or not self.budget.steps or found.finding.kind == "timeout":
            return found
        # Tries share processes and saves at first. If that misleads, each gets a fresh start.
        for fresh in (False, True):
            self._aim_at(found)
            self._reproducer.fresh_tries = fresh
            if self.may_resume and not fresh:
                self._reproducer.checkpoint = Checkpoint.checked(scenario, found)
            self._cut_short = not shrink(self._reproducer)
            if self._reproducer.failure is found:
                break
            if shrunk := self._confirm(self._reproducer.failure, last=False):
                return shrunk
            self.budget = self.budget.share(2)
        self._aim_at(found)
        return found

    def _confirm(self, failure: Failure, last: bool) -> Failure | None:
        steps = limits.CONFIRMING_STEPS
        if not self.budget.steps:
            spare = self.job_steps - self._reproducer.scenario.cost()
            steps = min(steps, max(limits.LEAST_CONFIRMING_STEPS, spare))
        return confirm(self._reproducer, failure, steps, last)

    def _after_earlier_runs(self) -> Failure | None:
        """Look for the condition of a failure that does not show when its run is played alone."""
        if self.origin.finding.kind in ("timeout", "protocol"):  # A request causes those.
            return None
        found = self._against_itself(replace(self.origin, condition=FreshProcess()))
        return found if self._shown is None or self._shown[0] >= 2 else None

    def _against_itself(self, failure: Failure) -> Failure:
        """Find the condition to blame, count how often it shows, shrink, and count again."""
        self._aim_at(cut := cut_at_its_step(failure))
        if failure.finding.kind == "timeout":  # Each try would be slow.
            again = self._reproducer.shows(self._reproducer.scenario, fresh=True)
            self._shown = None if again else (0, 0)
            return again or cut
        found, known = blame(self._reproducer, self.whole_run)
        shown = (0, limits.MORE_TRIES)
        if found:
            self.budget = self._new_budget(found)
            self._aim_at(found)
            cheap = self._reproducer.scenario.cost() <= limits.CONFIRMING_STEPS
            shown = frequency(self._reproducer, known, limits.STEADY_TRIES if cheap else 2)
            if self.budget.steps and shown[0] and not found.run.picks:
                found, shown = self._shrink_with_its_condition(found, shown)
        self._shown = None if shown == (limits.STEADY_TRIES,) * 2 else shown
        return found or cut

    def _shrink_with_its_condition(
        self, found: Failure, shown: tuple[int, int]
    ) -> tuple[Failure, tuple[int, int]]:
        self.budget.used = self.budget.tries = 0
        if shown[0] < shown[1]:
            self._reproducer.tries_each = min(limits.MORE_TRIES, 1 + 3 * shown[1] // shown[0])
        self._cut_short = not shrink(self._reproducer)
        # Shrinking spares fresh processes where it can, so its result must be confirmed in them.
        again = frequency(self._reproducer, 0, limits.STEADY_TRIES)
        return (self._reproducer.failure, again) if again[0] >= min(2, shown[0]) else (found, shown)

    def _explain(self, failure: Failure) -> None:
        """Name the cause, follow the difference, look inside its step, and shrink again."""
        self._aim_at(failure)
        scenario, runner = self._reproducer.scenario, self.runner
        between_engines = not (failure.condition or scenario.recorded)
        if between_engines:
            failure = ask_the_others(runner, failure, self.origin.finding)
        failure = replace(failure, finding=with_cause(runner, failure))
        finding = self._described(cut_at_its_step(failure) if scenario.recorded else failure)
        self._explained = finding
        if finding.outcomes:
            self._explained = finding = with_thrown(runner, finding)
        if failure.unanswered or finding.kind not in ("mismatch", "nondeterministic"):
            return
        if isinstance(next(iter(failure.results.values())).steps[-1].vars, DigestState):
            return
        failure = replace(failure, finding=finding)
        if between_engines:  # The cause may have turned the finding round.
            scenario = Scenario.of(runner, failure).with_run(self._going_on(failure))
        # A state that only these stages visit may be too large, or badly packed.
        with suppress(JobError):
            followed = follow(scenario, failure, self._other_runs(scenario))
            finding, in_every_run = with_first_mark(scenario, followed)
            self._explained = finding if failure.condition else with_advice(runner, finding)
            if between_engines and (named := with_math_call(scenario, failure, finding)):
                self._explained = named
            elif in_every_run and between_engines and self.budget.steps and not finding.call:
                budget = self.budget.share(2)
                self._explained = shrink_to_mark(scenario, finding, followed.matcher, budget)
        if between_engines and self.budget.steps:
            self._explained = self._with_places(scenario.runner, self._explained)

    def _with_places(self, pair: Runner, finding: Finding) -> Finding:
        from .places import with_places  # Only a failing job pays for importing it.

        shown = finding.as_the_state_shows_it()
        own = Run(shown.choices or (), finding.picks or (), self.failure.run.seed)
        past = limits.ALTERED_STEPS_PAST
        others = (run.prefix(step + past) for _, step, run in failing_runs(self.origin))
        return with_places(pair, finding, own, others)

    def _going_on(self, failure: Failure) -> Run:
        """Give the shrunk run, and then what followed the difference in the run that was found."""
        step = self.origin.finding.step
        if failure.run.picks or step is None or not self.origin.mode.every_step:
            return failure.run
        rest = self.whole_run.between(step, None)
        return Run([*failure.run.choices, *rest.choices], rest.picks, rest.seed)

    def _other_runs(self, scenario: Scenario) -> Iterator[Scenario]:
        left = max(limits.LEAST_OTHER_STEPS, limits.OTHER_PLAYS * self.whole_run.length())
        others = () if scenario.condition else failing_runs(self.origin)
        for number, step, run in islice(others, limits.OTHER_RUNS):
            recorded = self.recorded(number)
            run = run if recorded else run.prefix(step + limits.STEPS_PAST_A_DIFFERENCE)
            # The run that was found has been followed already, unless it was shrunk.
            is_own = number == self.origin.finding.run and (recorded or not self.budget.steps)
            if left > 0 and not is_own:
                left -= run.length()
                yield replace(scenario, run=run, recorded=recorded)

    def _described(self, failure: Failure) -> Finding:
        """Give the failure's finding, with the run and the condition that show it."""
        finding, run = failure.finding, failure.run
        finding = finding.but(choices=[*run.choices], picks=[*run.picks] or None)
        if failure.condition:
            condition = failure.condition.but(shown=self._shown)
            finding = with_condition_in_words(self.runner, finding, condition)
        return finding.with_detail(OUT_OF_BUDGET) if self._cut_short else finding

    def _aim_at(self, failure: Failure) -> None:
        recorded = None if failure.condition else self.recorded(self.origin.finding.run)
        scenario = Scenario.of(self.runner, failure, recorded)
        self._reproducer = Reproducer(scenario, failure, self.budget)

    def _new_budget(self, failure: Failure) -> Budget:
        """Measure the budget by the run as far as it was played, and by any runs before it."""
        ended = [len(result.choices) for result in self.origin.results.values()]
        length = self.whole_run.length() if self.origin.uncut or not ended else max(ended)
        if isinstance(failure.condition, TwoStates):
            return Budget.of(self.runner, 2 * (length + 1), limits.BUDGETS_FOR_TWO_STATES)
        if failure.condition:
            length += sum(run.length() for run in failure.condition.earlier)
        return Budget.of(self.runner, length)
