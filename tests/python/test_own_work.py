import pytest

import astra

MILLISECOND = 1e6


def cluster(*dimensions, **more):
    """Of switches with 1 GB/s and no latency, so that a megabyte takes a millisecond."""
    plain = dict(topology="switch", bandwidth="1 GB/s", latency="0 ns")
    return {"network": [{**plain, **dimension} for dimension in dimensions], **more}


def test_a_workload_runs_as_its_graph_says():
    step = astra.Workload(ranks=3)
    first = step.compute("2 ms", ranks=0)
    message = step.send(0, 1, "3 MB", after=first)
    second = step.compute("1 ms", ranks=1, after=message)
    gathered = step.collective("all-gather", "8 MB", ranks=[1, 2], after=second)
    step.compute("1 ms", ranks=2, after=gathered)

    result = astra.simulate(workload=step, cluster=cluster({"size": 3}))

    # Rank 0 is done when its message has left. The other two then swap 4 MB, from 6 ms on.
    assert list(result.jobs[0].by_rank.finish_ns / MILLISECOND) == [5, 10, 11]
    assert result.warnings == []


def test_workloads_may_be_the_cases_of_a_sweep():
    cases = {}
    for name, size in (("small", "2 MB"), ("large", "6 MB")):
        cases[name] = {"workload": astra.Workload(ranks=3)}
        cases[name]["workload"].collective("all-gather", size, ranks=[0, 2])
        cases[name]["workload"].compute("1 us", ranks=1)
    points = astra.sweep(cluster=cluster({"size": 3}), vary={"work": cases}).to_pandas()
    assert list(points.time_ns / MILLISECOND) == [1, 3]


def test_a_workload_refuses_what_cannot_be_meant():
    step = astra.Workload(ranks=2)
    with pytest.raises(astra.InputError, match="unit"):
        step.compute(5)
    with pytest.raises(astra.InputError, match="no rank 2"):
        step.send(0, 2, "1 MB")
    with pytest.raises(astra.InputError, match="share no rank"):
        step.compute("1 ms", ranks=1, after=step.compute("1 ms", ranks=0))


def two_ways():
    """From 0 to 1 directly at 1 GB/s, or through a switch at 4 GB/s."""
    network = astra.Network()
    network.link(0, 1, "1 GB/s", "0 ns")
    network.link(0, "s", "4 GB/s", "0 ns")
    network.link("s", 1, "4 GB/s", "0 ns")
    return network


@pytest.mark.parametrize(
    "routes, milliseconds", [([], 8), ([[0, "s", 1]], 2), ([[0, "s", 1], [0, 1]], 4)]
)
def test_a_message_takes_the_routes_that_are_given(routes, milliseconds):
    network = two_ways()
    for path in routes:
        network.route(path)
    step = astra.Workload(ranks=2)
    step.send(0, 1, "8 MB")
    assert astra.simulate(workload=step, cluster=network).time_ns == milliseconds * MILLISECOND


def chain_gather(ranks):
    """An all-gather round a ring."""
    schedule = astra.Schedule("all-gather", ranks, name="chain")
    for step in range(ranks - 1):
        for src in range(ranks):
            schedule.send((src - step) % ranks, src, (src + 1) % ranks, step)
    return schedule


def test_a_schedule_runs_in_place_of_the_algorithm():
    result = astra.collective(
        "all-gather", size="4MB", cluster=cluster({"size": 4}), collective_schedule=chain_gather(4)
    )
    assert (result.algorithm, result.time_ns) == ("chain.csv", 3 * MILLISECOND)


def test_a_schedule_is_a_phase_of_a_larger_collective():
    inner = {"size": 4, "schedules": [chain_gather(4)], "latency": "0.5 ms"}
    two_levels = cluster(inner, {"size": 2})
    result = astra.collective(
        "all-gather", size="8MB", cluster=two_levels, algorithm="direct", chunks=1
    )
    # 1 MB across, and then three steps of 2 MB, each over two links. Direct has one such delay.
    assert result.time_ns == (1 + 3 * (2 + 1)) * MILLISECOND
    assert "chain.csv" in result.algorithm


def test_the_verifier_finds_a_chunk_that_is_sent_before_it_has_come():
    schedule = astra.Schedule("all-gather", 3)
    for src in range(3):
        schedule.send(src, src, (src + 1) % 3, step=1)
        schedule.send((src - 1) % 3, src, (src + 1) % 3, step=0)
    with pytest.raises(astra.InputError, match="wrong result"):
        schedule.verify()


def test_the_verifier_finds_a_schedule_for_fewer_ranks():
    schedule = astra.Schedule("all-gather", 3)
    schedule.send(0, 0, 1, step=0)
    schedule.send(1, 1, 0, step=0)
    with pytest.raises(astra.InputError, match="of 2 ranks"):
        schedule.verify()
