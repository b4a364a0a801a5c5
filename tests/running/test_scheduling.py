from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import pytest

from conformance.model.case import CaseInfo, Company, Equipment
from conformance.session.scheduling import Scheduler


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as executor:
        yield executor


@pytest.fixture
def events():
    return []


@pytest.fixture
def scheduler(events, pool):
    scheduler = Scheduler(3, lambda: events.append("tidied"))
    yield scheduler
    scheduler.release_all()


def case(name, company=Company.SHARED, slow=False):
    return CaseInfo(name, None, "", "", (), company=company, slow=slow)


def is_blocked(future):
    return not wait([future], timeout=0.1).done


@pytest.mark.parametrize(
    ("first", "second"),
    [(Company.SHARED, Company.SIGTERM), (Company.SIGKILL, Company.SIGTERM), (Company.ALONE, Company.ALONE)],
)
def test_a_case_waits_until_incompatible_ones_have_left_and_been_tidied_after(pool, scheduler, events, first, second):
    scheduler.enter(case("a", first))
    waiting = pool.submit(lambda: (scheduler.enter(case("b", second)), events.append("entered")))
    assert is_blocked(waiting)
    scheduler.leave("a")
    waiting.result(timeout=60)
    assert events == ["tidied", "entered"]


def test_the_slow_cases_start_first_and_no_more_than_were_asked_for(pool, scheduler):
    quick, *slow = case("quick"), *(case(name, slow=True) for name in "abc")
    scheduler.enqueue([quick, *slow])
    waiting = pool.submit(scheduler.enter, quick)
    assert is_blocked(waiting)
    scheduler.leave("b")
    waiting.result(timeout=60)


def test_a_case_that_leaves_the_queue_holds_up_no_other(pool, scheduler):
    scheduler.enqueue([case("a", Company.ALONE), case("b", Company.ALONE), last := case("c", Company.ALONE)])
    scheduler.leave("b")
    scheduler.leave("a")
    pool.submit(scheduler.enter, last).result(timeout=60)


def test_cases_share_one_outage_and_its_error(pool, scheduler, events):
    def outage():
        events.append("outage")
        raise OSError("no such operator")

    scheduler.enqueue(case(name, Company.SIGKILL) for name in "abcd")
    barriers = [pool.submit(scheduler.together, name, outage) for name in "ab"]
    scheduler.leave("c")
    assert is_blocked(barriers[0]), "the outage began without the case that took the free place"
    barriers.append(pool.submit(scheduler.together, "d", outage))
    assert [str(each.exception(timeout=60)) for each in barriers] == ["no such operator"] * 3
    assert events == ["outage"]


def test_an_outage_is_prepared_beside_shared_cases_and_never_touches_one(pool, scheduler, events):
    scheduler.enter(case("early"))
    pool.submit(scheduler.enter, case("stopper", Company.SIGKILL)).result(timeout=60)
    outage = pool.submit(scheduler.together, "stopper", lambda: events.append("outage"))
    assert is_blocked(outage)
    scheduler.leave("early")
    outage.result(timeout=60)
    late = pool.submit(lambda: (scheduler.enter(case("late")), events.append("entered")))
    assert is_blocked(late)
    scheduler.leave("stopper")
    late.result(timeout=60)
    assert events == ["outage", "tidied", "entered"]


def test_the_second_outage_is_prepared_after_the_first_and_waits_for_its_cases_to_end(pool, scheduler, events):
    scheduler.enter(case("killer", Company.SIGKILL))
    scheduler.together("killer", lambda: None)
    entering = pool.submit(scheduler.enter, case("terminator", Company.SIGTERM))
    assert is_blocked(entering)
    scheduler.end_outage()
    entering.result(timeout=60)
    outage = pool.submit(scheduler.together, "terminator", lambda: events.append("outage"))
    assert is_blocked(outage)
    scheduler.leave("killer")
    outage.result(timeout=60)
    assert events == ["outage"]


def test_a_search_stops_admitting_once_half_of_it_waits_for_a_restart(pool, scheduler, events):
    for name in "abc":
        scheduler.enter(case(name, Company.SCOPED))
    waiters = [pool.submit(scheduler.together, name, lambda: events.append("restart")) for name in "ab"]
    assert all(map(is_blocked, waiters))
    late = pool.submit(scheduler.enter, case("late", Company.SCOPED))
    scheduler.leave("c")
    assert [each.result(timeout=60) for each in waiters] == [None, None]
    assert is_blocked(late)
    scheduler.end_outage()
    late.result(timeout=60)
    assert events == ["restart"]


def test_a_case_that_lacks_a_spare_node_lets_others_pass_and_gets_the_one_that_is_given_back(pool):
    scheduler = Scheduler(4, lambda: None, lambda: 2)
    first, second, third = (replace(case(name, slow=True), equipment=(Equipment.SPARE_NODE,)) for name in "abc")
    scheduler.enqueue([first, second, third, plain := case("plain")])
    waiting = pool.submit(scheduler.enter, third)
    pool.submit(scheduler.enter, plain).result(timeout=60)
    assert is_blocked(waiting)
    scheduler.leave("a")
    waiting.result(timeout=60)
    assert (scheduler.node_of("b"), scheduler.node_of("c")) == (1, 0)
