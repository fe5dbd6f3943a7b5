"""The stages that take two engines' logs to a pair of lines, each on logs that are written here."""

import pytest

from twinstep.places.alterations import Expressions, like_texts
from twinstep.places.pairing import EVERY_CALLER, pair_up
from twinstep.places.recording import traced_command
from twinstep.places.slicing import FailingStep, both_sides, suspects
from twinstep.places.trace import Site, Trace, comparable, plain_text
from twinstep.places.tracers.python_altering import HELPERS
from twinstep.places.tracers.python_tracer import spelled
from twinstep.places.voting import Evidence, Suspect, judge, sliced_lines


def trace(sites, *segments):
    """Each segment is a list of (site, value), or of a site alone where its call begins."""
    lines = ([f"{e[0]}\t{e[1]}\n" if type(e) is tuple else f"{e}\n" for e in s] for s in segments)
    return Trace({site.id: site for site in sites}, map("".join, lines))


def site(number, line, text, kind, function="f", **facts):
    return Site(number, "game", line, function, text, kind, **facts)


def halving(name, halve, numbers):
    """Line 1 is `half = NAME / 2`, and line 2 is `total = half + NAME`."""
    sites = [
        site(0, 1, f"{name} / 2", "operation", target="half", operator="//"),
        site(1, 1, name, "read", parent=0, name=name),
        site(2, 2, f"half + {name}", "operation", target="total"),
        site(3, 2, "half", "read", parent=2, name="half"),
    ]
    steps = ([(1, n), (0, halve(n)), (3, halve(n)), (2, halve(n) + n)] for n in numbers)
    return trace(sites, [], *steps)


def twins(*failing):
    """Give traces that floor and that truncate, and the steps in which that matters."""
    numbers = [*range(100, 140, 3), *failing]
    traces = [halving("gold", lambda n: n // 2, numbers), halving("purse", truncated, numbers)]
    steps = [
        FailingStep(at, at, "vars.total", (str(n // 2 + n), str(truncated(n) + n)))
        for at, n in enumerate(numbers, 1)
        if n < 0
    ]
    return traces, steps


def truncated(number):
    return int(number / 2)


def test_a_read_leads_to_the_write_of_its_name_and_value():
    _, half, read, total = halving("gold", truncated, [8]).segments[1]
    assert read.source is half
    assert total.operands == [read]


def test_a_call_leads_to_its_return_and_a_parameter_to_its_argument():
    sites = [
        site(0, 1, "same(7)", "call"),
        site(1, 1, "7", "literal", parent=0),
        site(2, 5, "n", "read", "same", name="n", target="return"),
    ]
    [[argument, parameter, call]] = trace(sites, [0, (1, 7), (2, 7), (0, 7)]).segments
    assert (call.source, parameter.source, parameter.caller) == (parameter, argument, 0)


@pytest.mark.parametrize(("one", "other"), [("-1", "4294967295"), ("1e-07", "1e-7"), ("-0", "0")])
def test_two_spellings_of_a_number_are_one_value(one, other):
    assert comparable(one) == comparable(other)
    assert comparable(one) != comparable("1")


@pytest.mark.parametrize(
    ("value", "shown", "in_javascript"),
    [
        (10.0, "10.0", "10"),
        (-0.0, "-0.0", "-0"),
        (1.05, "1.05", "1.05"),
        ([None, 7], "[null,7]", "[undefined,7n]"),
        ([0] * 13, f"[{'0,' * 12}…]", f"[{'0,' * 12}…]"),
        ("a" * 61, f'"{"a" * 60}"…', f'"{"a" * 60}"…'),
    ],
    ids=lambda each: repr(each)[:12],
)
def test_a_value_is_shown_as_it_was_and_compared_plainly(value, shown, in_javascript):
    [[ours, theirs]] = trace(
        [site(0, 1, "x", "read")], [(0, spelled(value)), (0, in_javascript)]
    ).segments
    assert (ours.shown, theirs.shown) == (shown, in_javascript)
    assert ours.text == theirs.text and "…" not in ours.text


def test_the_inside_of_a_string_is_compared_as_it_is():
    assert plain_text('["\\" 1.0 undefined",2.0]') == '["\\" 1.0 undefined",2]'


def test_expressions_pair_by_their_values_whatever_their_names():
    traces, steps = twins(-3)
    ours, _ = pair_up(traces, [step.segment for step in steps])
    assert ours[1, EVERY_CALLER].other.site.text == "purse"
    assert ours[2, EVERY_CALLER].other.site.text == "half + purse"


def test_a_test_pairs_with_its_negation():
    def tests(text, outcomes):
        words = ([(0, "true" if each else "false")] for each in outcomes)
        return trace([site(0, 1, text, "operation", test=True)], *words)

    alive = [n % 3 == 0 for n in range(30)]
    ours, _ = pair_up([tests("alive", alive), tests("dead", [not each for each in alive])], [])
    assert ours[0, EVERY_CALLER].negated


def test_the_slice_ends_at_the_expression_whose_inputs_agree():
    traces, [step] = twins(-3)
    weights = suspects(both_sides(traces, pair_up(traces, [step.segment])), step)
    assert [max(each, key=each.get).site.text for each in weights] == ["gold / 2", "purse / 2"]


def test_each_run_has_one_vote_however_heavy_its_suspects():
    _, first_line, _, second_line = halving("gold", truncated, [8]).segments[1]
    runs = [{first_line: 900.0}, {second_line: 0.1}, {second_line: 0.1}, {second_line: 0.1}]
    assert {line: each.votes for (_, line), each in sliced_lines(runs).items()} == {
        1: 0.25,
        2: 0.75,
    }


def judged(repaired=((), ()), substituted=((), ()), failing_runs=3):
    """Judge the twins' slices, with these lines of each side as further evidence."""
    traces, [step] = twins(-3)
    sides = both_sides(traces, pair_up(traces, [step.segment]))

    def votes(side, lines):
        latest = {event.site.line: event for event in side.trace.segments[step.segment]}
        return {("game", line): Suspect(latest[line], 0, 1.0) for line in lines}

    evidence = [
        Evidence(side, sliced_lines([weights]), votes(side, whole), {}, votes(side, single))
        for side, weights, whole, single in zip(
            sides, suspects(sides, step), repaired, substituted, strict=True
        )
    ]
    verdict = judge(evidence, step.segment, failing_runs)
    return [side[0].event.site.line for side in verdict.sides], verdict.certain


@pytest.mark.parametrize(
    ("evidence", "lines", "certain"),
    [
        ({}, [1, 1], False),
        ({"repaired": ([2], [2])}, [2, 2], True),
        ({"repaired": ([2], [2]), "failing_runs": 2}, [2, 2], False),
        ({"repaired": ([1, 2], [1])}, [1, 1], False),
        ({"repaired": ([2], [])}, [2, 2], False),
        ({"repaired": ([1], [])}, [1, 1], True),
        ({"repaired": ([2], []), "substituted": ([], [2])}, [2, 2], True),
        ({"substituted": ([2], [2])}, [2, 2], False),
    ],
)
def test_certainty_needs_one_repaired_line_and_its_counterpart(evidence, lines, certain):
    assert judged(**evidence) == (lines, certain)


@pytest.mark.parametrize(
    ("operator", "words", "value"),
    [
        ("//", "round toward zero", -3),
        ("/", "round down", -4),
        ("/", "round to the nearest, with halves up", -3),
        ("/", "round to the nearest, with halves to even", -4),
        ("%", "give the remainder the dividend's sign", -1),
        (">>", "shift 32 unsigned bits", 1073741822),
        ("-=", "write `+=` in place of `-=`", -5),
        ("<", "write `>=` in place of `<`", False),
        ("-", "swap `a` and `b`", 9),
        ("+", "leave out `b`", -7),
    ],
)
def test_an_alteration_computes_what_it_says(operator, words, value):
    sites = [
        site(0, 1, f"a {operator} b", "operation", operator=operator),
        *(site(n, 1, name, "read", parent=0, name=name) for n, name in ((1, "a"), (2, "b"))),
    ]
    logged = trace(sites, [(1, -7), (2, 2), (0, 0)])
    alterations = Expressions(logged, logged.segments[0]).alterations([], [])
    [formula] = [each.formulas[0] for each in alterations if each.words == words]
    assert eval(formula, {**HELPERS, "v": {1: -7, 2: 2}}) == value


@pytest.mark.parametrize(
    "command", [["./game"], ["java", "Game"], ["python3", "-c", "pass"], ["python3"]]
)
def test_only_python_and_node_get_a_tracer(command):
    assert traced_command(command) is None


def test_a_string_is_exchanged_only_for_one_like_it_or_for_the_fields_other_value():
    spare = ['"heat"', '"."', '"storm"']
    assert like_texts('"hot"', spare, []) == ['"heat"']
    assert like_texts('""', spare, []) == []
    assert '"calm"' in like_texts('""', spare, ['""', '"calm"'])


def test_the_tracer_comes_after_a_wrapper_and_pythons_own_options():
    *before, tracer, flag, module = traced_command(["uv", "run", "python", "-X", "utf8", "-m", "g"])
    assert before == ["uv", "run", "python", "-X", "utf8"]
    assert tracer.endswith("python_start.py") and (flag, module) == ("-m", "g")
