import inspect
import json
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from xml.etree import ElementTree

import numpy
import pandas
import pytest

import astra
from astra._commands import COMMANDS

STEP = dict(workload="llama3-8b", cluster="dgx-h100", npus=8, global_batch=8)
STEP_FLAGS = "--workload llama3-8b --cluster dgx-h100 --npus 8 --global-batch 8"
# 1 GB/s and no latency, so that a megabyte takes a millisecond.
PAIR = {"network": [dict(topology="switch", size=2, bandwidth="1 GB/s", latency="0 ns")]}


def call_of(command):
    """The operands and the keywords that stand for the command's example."""
    operands, keywords = [], {}
    words = iter(command.example.split()[len(command.words) :])
    for word in words:
        if not word.startswith("--"):
            operands.append(word)
            continue
        name = word[2:].replace("-", "_")
        value = True if name in command.flags and not command.flags[name].argument else next(words)
        repeats = name in command.flags and command.flags[name].repeats
        keywords[name] = [*keywords.get(name, []), value] if repeats else value
    return [" ".join(operands)] if command.passes_on else operands, keywords


def printed(line):
    command = [sys.executable, "-m", "astra", *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.filterwarnings("ignore::astra.AstraWarning")
@pytest.mark.parametrize("name", COMMANDS)
def test_a_function_gives_what_its_command_prints(name):
    operands, keywords = call_of(COMMANDS[name])
    before = set(os.listdir())
    expected = json.loads(printed(f"{COMMANDS[name].example} --json"))
    # A search would go on from the table of the first call.
    for written in set(os.listdir()) - before:
        os.remove(written)

    result = getattr(astra, name)(*operands, **keywords)

    assert result.to_dict() == expected
    assert set(expected) <= set(result.describe())
    assert f"<dt>Command</dt><dd><code>astra.{name}(" in result.to_html()
    assert "<iframe" in result._repr_html_()
    assert len(result.to_pandas()) > 0
    assert all(len(result.to_pandas(table)) > 0 for table in result.tables)
    for number in range(1, min(len(result.charts), 3) + 1):
        assert ElementTree.fromstring(result.to_svg(number)).tag.endswith("svg")


def test_lists_ranges_and_dicts_stand_for_their_flags():
    curve = astra.collective(
        "all-reduce",
        size=["1MiB", "1GiB"],
        cluster="dgx-h100",
        ranks=range(4, 12),
        set={"cluster.routing": "ecmp"},
    )
    flags = "--size 1MiB,1GiB --cluster dgx-h100 --ranks 4-11 --set cluster.routing=ecmp"
    assert curve.to_dict() == json.loads(printed(f"collective all-reduce {flags} --json"))
    assert curve.describe()["rows[].time_ns"] == ("time", "ns")


def test_a_result_prints_as_its_summary_and_has_arrays_by_rank():
    step = astra.simulate(**STEP, plan={"tp": 2, "pp": 2})

    assert repr(step) + "\n" == printed(f"simulate {STEP_FLAGS} --tp 2 --pp 2")
    assert (step.plan.tp, step.plan.pp, step["plan"]["dp"]) == (2, 2, 2)
    finishes = step.jobs[0].by_rank.finish_ns
    assert isinstance(finishes, numpy.ndarray) and finishes.shape == (8,)
    assert finishes.max() == step.time_ns
    assert list(step.to_pandas("by_rank").finish_ns) == list(finishes)
    assert step.to_pandas("by_rank").index.name == "rank"
    with pytest.raises(AttributeError, match="time_ns"):
        step.time


def test_a_cluster_and_a_table_of_flows_need_no_files():
    flows = pandas.DataFrame(dict(src=[0], dst=[1], bytes=[3_000_000], start_ns=[0]))
    assert astra.traffic(flows, cluster=PAIR).time_ns == 3e6


def test_a_model_may_be_a_dict():
    model = dict(layers=2, hidden=512, heads=8, vocabulary=1024, global_batch=8, seq_len=128)
    shallow = astra.simulate(workload=model, cluster="dgx-h100", npus=8)
    deep = astra.simulate(workload=model, model={"layers": 3}, cluster="dgx-h100", npus=8)
    # A layer has about 12 x hidden^2 parameters.
    added = deep.model.parameters - shallow.model.parameters
    assert added == pytest.approx(12 * 512**2, rel=0.35)


def test_a_sweep_takes_clusters_as_cases_and_gives_all_its_points():
    fast = {"network": [{**PAIR["network"][0], "bandwidth": "2 GB/s"}]}
    cases = {"slow": {"cluster": PAIR}, "fast": {"cluster": fast}}
    vary = {"fabric": cases, "size": numpy.array([2_000_000, 4_000_000])}

    points = astra.sweep(astra.collective, kind="all-gather", vary=vary).to_pandas()

    # Each of the two sends its half of the buffer.
    assert list(points.fabric) == ["slow", "slow", "fast", "fast"]
    assert list(points.time_ns) == [1e6, 2e6, 0.5e6, 1e6]
    assert sorted(os.listdir()) == ["README.md", "docs", "examples"]


def test_a_sweep_with_a_table_goes_on_where_it_was():
    sweep = dict(cluster=PAIR, vary={"size": ["1MB", "2MB"]}, output="sizes.csv")
    assert astra.sweep("collective all-gather", **sweep).run == 2
    assert astra.sweep("collective all-gather", **sweep).run == 0


def test_a_case_keeps_a_name_that_pandas_would_take_for_a_missing_value():
    vary = {"region": {"NA": {"size": "2MB"}, "EU": {"size": "4MB"}}}
    points = astra.sweep("collective all-gather", cluster=PAIR, vary=vary).to_pandas()
    assert list(points.region) == ["NA", "EU"]


@pytest.mark.filterwarnings("ignore::astra.AstraWarning")
def test_a_search_of_clusters_takes_cases_and_goes_on_from_its_table():
    def rails(bandwidth):
        return {"base": "dgx-h100", "network": {"rail": {"bandwidth": bandwidth}}}

    cases = {"slow": {"cluster": rails("25 Gb/s")}, "fast": {"cluster": rails("400 Gb/s")}}
    job = dict(workload="llama3-8b", npus=16, tp=8, pp=1, global_batch=4)
    search = dict(**job, vary={"fabric": cases}, table="designs.csv")

    first = astra.optimize_cluster(**search)

    assert first.choices.fabric == "fast"
    assert astra.optimize_cluster(**search).time_ns == first.time_ns
    assert os.path.isdir("designs.csv.inputs")


def test_jobs_need_the_table_of_their_own_command():
    with pytest.raises(astra.UsageError, match="add table="):
        astra.optimize_cluster(**STEP, slurm=True)
    with pytest.raises(astra.UsageError, match="add output="):
        astra.sweep(**STEP, vary={"seed": [1, 2]}, slurm=True)


@pytest.mark.filterwarnings("ignore::astra.AstraWarning")
def test_a_forecast_has_a_row_for_each_of_its_runs():
    forecast = astra.forecast(**STEP, tp=2, days=10)
    for runs in (forecast.by_run.to_pandas(), forecast.to_pandas("by_run")):
        assert (runs.index.name, len(runs)) == ("run", forecast.runs)


@pytest.mark.filterwarnings("ignore::astra.AstraWarning")
def test_a_forecast_and_a_transport_may_be_dicts():
    forecast = astra.forecast(**STEP, tp=2, forecast={"days": 10, "runs": 3})
    assert (forecast.days.mean, forecast.runs) == (pytest.approx(10), 3)
    assert "swap_time: " in astra.forecast.__doc__ and "swap_time" not in astra.simulate.__doc__

    flows = pandas.DataFrame(dict(src=[0], dst=[1], bytes=[10_000], start_ns=[0]))
    transport = {"name": "roce", "packet_payload_size": 500, "fluid": "none"}
    sent = astra.traffic(
        flows, cluster="examples/cluster.yml", backend="packet", transport=transport
    )
    assert sent.packets.data_packets == 10_000 / 500


def test_an_error_has_its_place_and_its_hint():
    with open("bad.yml", "w") as file:
        file.write("network:\n  - size: 2\n    bandwidth: 400\n")
    with pytest.raises(astra.InputError) as raised:
        astra.collective("barrier", cluster="bad.yml")
    error = raised.value
    assert (error.file, error.line) == ("bad.yml", 3)
    assert "unit" in error.problem and "Gb/s" in error.hint
    assert str(error) == f"bad.yml:3: {error.problem}\n  hint: {error.hint}"


@pytest.mark.parametrize(
    "keywords, message",
    [
        (dict(clustr="dgx-h100"), "did you mean --cluster"),
        (dict(what_if="no"), "True or False"),
        (dict(npus=object()), "cannot be a object"),
        (dict(json=True), "to_dict"),
    ],
)
def test_a_wrong_keyword_is_refused(keywords, message):
    with pytest.raises(astra.UsageError, match=message):
        astra.simulate(workload="llama3-8b", **keywords)


def test_a_warning_is_pythons_and_points_at_the_caller():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = astra.inspect(workload="llama3-8b")
    assert [str(warning.message) for warning in caught] == result.warnings != []
    assert [warning.message.code for warning in caught] == result.warning_codes
    assert caught[0].filename == __file__


def long_sweep(**more):
    """Takes hours, unless it is stopped."""
    return astra.sweep(**STEP, vary={"seed": "1..1000000"}, threads=2, output="long.csv", **more)


def test_ctrl_c_stops_a_call_and_other_threads_run_meanwhile():
    def interrupt_once_begun():
        while not os.path.exists("long.csv"):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_begun, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        long_sweep()
    signal.signal(signal.SIGINT, before)
    assert astra.simulate(**STEP).time_ns > 0


def test_progress_is_told_and_may_stop_the_call():
    def stop(text):
        if "points" in text:
            raise TimeoutError(text)

    with pytest.raises(TimeoutError, match="of 1,000,000 points"):
        long_sweep(progress=stop)
    assert set(pandas.read_csv("long.csv").status) <= {"ok"}


def test_a_function_says_what_it_takes():
    assert {"kind", "size", "cluster"} <= set(inspect.signature(astra.collective).parameters)
    assert "global_batch: Sequences (not tokens) in a step" in astra.simulate.__doc__
    assert "prefetch: Buckets that" in astra.simulate.__doc__
