"""The spec, its schemas and the shipped data hold together."""

import json
import re
import subprocess
from functools import cache

import pytest
from jsonschema import Draft202012Validator, validators

import generated_schemas
from support import FERRY, LIGHTHOUSE, ROOT
from twinstep.families.registry import resolve_engines
from twinstep.families.story.suite.catalogue import all_cases
from twinstep.families.story.suite.exchanges import exchanges
from twinstep.families.story.suite.rungs import RUNGS
from twinstep.formats.golden import open_golden
from twinstep.resources import STORY_PAGES, spec_rules
from twinstep_kit.game import game_handlers
from twinstep_kit.serve import responder

SCHEMAS = {path.stem: json.loads(path.read_text()) for path in (ROOT / "spec/schemas").iterdir()}
RECORDED = sorted((ROOT / "golden/recorded").iterdir())


@cache
def validator(schema, definition=None):
    whole = SCHEMAS[schema]
    if definition:
        whole = {"$defs": whole["$defs"], "$ref": f"#/$defs/{definition}"}
    fitting = set()

    def ref_once(validating, ref, instance, parent):
        """Recorded runs repeat their steps, and a value that fits once fits again."""
        if (key := (ref, repr(instance))) not in fitting:
            errors = [*Draft202012Validator.VALIDATORS["$ref"](validating, ref, instance, parent)]
            if not errors:
                fitting.add(key)
            yield from errors

    return validators.extend(Draft202012Validator, {"$ref": ref_once})(whole)


def test_every_rule_is_cited_by_a_case_and_every_citation_is_a_rule():
    assert {rule for case in all_cases() for rule in case.rules} == set(spec_rules(STORY_PAGES))


def test_every_rule_on_the_pages_is_found_once():
    pages = "".join((ROOT / "spec" / page).read_text() for page in ("story.md", "protocol.md"))
    assert sorted(re.findall(r"\*\*`(.+?)`\*\*", pages)) == sorted(spec_rules(STORY_PAGES))


def test_case_names_are_unique_and_every_rung_has_cases():
    names = [case.name for case in all_cases()]
    assert len(names) == len(set(names))
    assert list(dict.fromkeys(case.rung for case in all_cases())) == list(RUNGS)


def test_the_table_of_rungs_is_the_harness_ladder():
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|", (ROOT / "spec/cases.md").read_text(), re.MULTILINE)
    table = {rung: tuple(re.findall(r"`(\w+)`", below)) for rung, below in rows if rung in RUNGS}
    assert table == RUNGS


@pytest.mark.parametrize("name", SCHEMAS)
def test_schemas_are_schemas(name):
    Draft202012Validator.check_schema(SCHEMAS[name])


def test_generated_schemas_are_current():
    for path, text in generated_schemas.texts().items():
        assert path.read_text() == text, "run python tests/generated_schemas.py"


def test_the_manual_names_each_member_of_a_report_and_the_schema_describes_it():
    page, report = (ROOT / "docs/reference/reports.md").read_text(), SCHEMAS["report"]
    for part in (report, report["$defs"]["Finding"], report["$defs"]["Trace"]):
        for name, member in part["properties"].items():
            assert f"`{name}`" in page and member.get("description"), name


@pytest.mark.parametrize("path", [FERRY, LIGHTHOUSE, ROOT / "examples/vault.json"])
def test_stories_fit_their_schema(path):
    validator("story").validate(json.loads(path.read_text()))


def test_the_story_schema_refuses_a_wrong_comparator():
    story = json.loads(FERRY.read_text().replace('">="', '">"'))
    assert not validator("story").is_valid(story)


def test_case_files_fit_their_schema():
    for path in (ROOT / "golden/cases").iterdir():
        validator("cases").validate(json.loads(path.read_text()))


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.name)
def test_recorded_files_fit_their_schema(path):
    header, *rows = map(json.loads, path.read_text().splitlines())
    validator("golden", "Header").validate(header)
    validator("story").validate(header["logic"])
    for row in rows:
        validator("golden", "Row").validate(row)


def test_the_recorded_runs_are_the_released_ones():
    """Deleting and re-recording these files must not be a way to change what `story/1` means."""
    headers = [open_golden(path).header for path in RECORDED]
    assert {h.sampling.strategy: (h.rows, h.sampling.seed, h.checksum[7:23]) for h in headers} == {
        "cover": (50, 20261016, "e1e266ba7f85c4f1"),
        "deterministic": (1, 20261016, "d12eb582ba442dd3"),
        "greedy": (50, 20261016, "ef236da5094bc8b5"),
        "random": (500, 20261016, "add2b00ffdebbce7"),
    }


@pytest.mark.parametrize("engine", ["python", "typescript"])
def test_real_replies_fit_the_protocol_schema(engine):
    requests = [{"op": "hello"}]
    for exchange in exchanges()[::3]:
        request = exchange.entry.request
        if exchange.op == "validate":
            request = {**request, "program": exchange.program}
        elif exchange.program is not None:
            requests.append({"op": "load", "program": exchange.program})
        requests.append(request)
    requests = [{"id": number, **request} for number, request in enumerate(requests)]
    [spec] = resolve_engines([engine])
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    done = subprocess.run(spec.command, input=lines.encode(), capture_output=True, check=True)
    seen = set()
    for request, line in zip(requests, done.stdout.split(b"\n")[:-1], strict=True):
        reply = json.loads(line)
        kind = "error_reply" if "error" in reply else f"{request['op']}_reply"
        validator("protocol", f"{request['op']}_request").validate(request)
        validator("protocol", kind).validate(reply)
        seen.add(kind)
    replies = {name for name in SCHEMAS["protocol"]["$defs"] if name.endswith("_reply")}
    assert seen == replies - {"execute_reply"}


def test_the_example_of_execute_fits_the_schema_and_is_what_a_kit_answers():
    class Counter:
        def reset(self, seed):
            self.n = 0

        def choose(self, choice):
            self.n += choice == "add"

        def observe(self):
            return {"vars": {"n": self.n}, "offered": ["rest", "add"]}

    page = (ROOT / "spec/execute.md").read_text()
    request, reply = (line for line in page.splitlines() if line.startswith('{"id":3'))
    validator("protocol", "execute_request").validate(json.loads(request))
    validator("protocol", "execute_reply").validate(json.loads(reply))
    respond = responder(*game_handlers(Counter(), name="counter", family="counter/1"))
    assert json.loads(respond(request.encode())) == json.loads(reply)


def test_links_in_the_docs_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("spec/*.md")]
    for page in [*pages, *ROOT.glob("examples/*/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"
