"""The same seed gives the same cases and findings, however the work is split."""

import os
import shlex
import signal
import threading

import pytest

from fakes import STORY_PAIR, fake_engine
from support import FERRY, ROOT, python_engine, twinstep
from twinstep import Shard, check, diff, fuzz, merge, replay
from twinstep.formats.report import render_json
from twinstep.reports.regressions import save_regressions

pytestmark = pytest.mark.usefixtures("without_threads", "few_loads")

RECORDED = ROOT / "golden/recorded/lighthouse-cover.golden.jsonl"


def merged(tmp_path, job, count):
    paths = [tmp_path / f"{index}.json" for index in range(1, count + 1)]
    for index, path in enumerate(paths, 1):
        path.write_bytes(render_json(job(shard=Shard(index, count))))
    return merge(paths[::-1])


def outcome(report):
    reached = [(c.runs, c.steps, c.endings, c.moves) for c in report.covered]
    return report.status, report.counts, report.findings, reached


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    """Small jobs are then split as large ones are."""
    monkeypatch.setattr("twinstep.running.sampling.MAX_UNIT_RUNS", 25)
    monkeypatch.setattr("twinstep.jobs.fuzz.UNIT_STORIES", 2)
    monkeypatch.setattr("twinstep.triage.limits.PRUNING_STORIES", 20)


@pytest.fixture
def engines():
    return ["python", fake_engine("port", "no_lower_clamp")]


@pytest.mark.parametrize("final_only", [False, True])
def test_the_shards_of_a_diff_add_up_to_the_whole(tmp_path, engines, final_only):
    def job(**split):
        options = {"paths": 200, "explore": 20, "self_checks": 0, "final_only": final_only}
        return diff(FERRY, engines=engines, **options, **split)

    whole = job()
    assert whole.counts.passed and whole.counts.failed
    assert outcome(merged(tmp_path, job, 3)) == outcome(whole)


def test_the_shards_of_a_fuzz_add_up_to_the_whole(tmp_path, engines):
    def job(**split):
        return fuzz(stories=4, out=tmp_path / "found", engines=engines, **split)

    whole = job()
    assert whole.findings
    assert outcome(merged(tmp_path, job, 2)) == outcome(whole)


@pytest.mark.parametrize("what", [{"golden": RECORDED}, {"only": ["digest", "effects"]}])
def test_the_shards_of_a_check_add_up_to_the_whole(tmp_path, what):
    # Wrong in one run of several, and in more than one field.
    engine = fake_engine("port", "overflows_to_99")

    def job(**split):
        return check(engines=[engine], **what, **split)

    whole, parts = job(), merged(tmp_path, job, 2)
    assert whole.findings
    assert (parts.status, parts.counts) == (whole.status, whole.counts)
    assert [(f.case, f.occurrences) for f in parts.findings] == [
        (f.case, f.occurrences) for f in whole.findings
    ]


def test_merge_refuses_anything_but_every_shard_of_one_job(tmp_path):
    def shard(name, part, *options):
        words = ["diff", FERRY, "--paths=6", "--explore=0", "--shard", part, *options]
        words += [f"--engine={engine}" for engine in STORY_PAIR]
        assert twinstep(*words, "--json", tmp_path / name).status == 0
        return tmp_path / name

    first, second = shard("1.json", "1/2"), shard("2.json", "2/2")
    whole = twinstep("merge", first, second, report=True, process=True)
    assert (whole.status, whole.report["counts"]["passed"]) == (0, 6)
    (tmp_path / "cut.json").write_bytes(second.read_bytes()[:-20])
    for reports, words in (
        ([first], "missing shards: 2/2"),
        ([first, first, second], "same shard"),
        ([first, shard("seed.json", "2/2", "--seed=7")], "settings"),
        ([first, shard("third.json", "2/3")], "number of shards"),
        ([first, tmp_path / "cut.json"], "not a whole"),
        ([first, FERRY], "not a twinstep report"),
    ):
        report = merge(reports)
        assert report.status == 2
        assert words in report.errors[0]


def test_more_processes_give_the_same_outcome(engines):
    options = {"paths": 150, "final_only": True, "self_checks": 0, "engines": engines}
    assert outcome(diff(FERRY, jobs=2, **options)) == outcome(diff(FERRY, **options))


def test_a_failure_that_needs_picks_is_reproduced_and_saved_with_them(tmp_path):
    engines = ["python", fake_engine("port", "picks_from_one")]
    report = diff(FERRY, engines=engines, paths=5, explore=0)
    [finding] = report.findings
    assert finding.rule == "play.picks"
    assert twinstep(*shlex.split(finding.reproduce)[1:]).status == 1
    save_regressions(report, tmp_path / "saved.json")
    assert replay(tmp_path / "saved.json", engines=engines).status == 1
    assert replay(tmp_path / "saved.json", engines=STORY_PAIR).ok


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, silence_logs=50, **options) as local:
        yield local


def test_fuzz_on_dask_gives_the_same_outcome(cluster, engines, tmp_path):
    options = {"stories": 4, "out": tmp_path / "found", "engines": engines}
    assert outcome(fuzz(scheduler=cluster.scheduler_address, **options)) == outcome(fuzz(**options))


def test_diff_on_dask_survives_a_worker_killed_midway(cluster, tmp_path):
    parents = tmp_path / "parents"
    stalls = f"waits_for_its_worker_to_die={os.getpid()},{parents}"
    killed = set()

    def kill_named_workers():
        while not finished.wait(0.05):
            for pid in set(parents.read_text().split() if parents.exists() else ()) - killed:
                os.kill(int(pid), signal.SIGKILL)
                killed.add(pid)

    engines = ["python", fake_engine("port", "no_lower_clamp", stalls)]
    options = {"paths": 250, "final_only": True, "engines": engines, "timeout": 60}
    options |= {"self_checks": 0, "shrink": 0}
    finished = threading.Event()
    killer = threading.Thread(target=kill_named_workers)
    killer.start()
    try:
        remote = diff(FERRY, scheduler=cluster.scheduler_address, **options)
    finally:
        finished.set()
        killer.join()
    assert killed
    assert outcome(remote) == outcome(diff(FERRY, **options))
    assert remote.counts.passed + remote.counts.failed == 250


@pytest.mark.parametrize("jobs", [1, 2])
def test_jobs_bounds_the_processes_of_each_engine(tmp_path, jobs):
    # At its start, each process logs how many of its kind are running.
    source = """
import pathlib, psutil, sys
from twinstep_story import adapter
running = [p for p in psutil.process_iter(["cmdline"]) if sys.argv[0] in (p.info["cmdline"] or ())]
with pathlib.Path(sys.argv[0]).with_suffix(".log").open("a") as log:
    print(len(running), file=log)
adapter.main()
"""
    engines = ["python", python_engine(tmp_path, "counted", source)]
    assert diff(FERRY, engines=engines, paths=150, final_only=True, self_checks=1, jobs=jobs).ok
    assert max(map(int, (tmp_path / "counted_engine.log").read_text().split())) == jobs


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["check", "--golden", RECORDED],
        ["diff", FERRY],
        ["explore", FERRY],
        ["fuzz"],
        ["faults"],
        ["golden", "record", FERRY, "--out=new.jsonl"],
        ["golden", "update", RECORDED],
    ],
)
def test_every_command_checks_its_jobs(words):
    done = twinstep(*words, "--jobs=-5")
    assert done.status == 2
    assert "--jobs must be from 1" in done.err
