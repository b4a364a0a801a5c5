from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from conformance.model.case import Company
from conformance.session.company_lock import CompanyLock


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as executor:
        yield executor


def nothing():
    pass


def is_blocked(future):
    return not wait([future], timeout=0.1).done


@pytest.mark.parametrize(
    ("first", "second"),
    [(Company.SHARED, Company.SIGTERM), (Company.SIGKILL, Company.SIGTERM), (Company.ALONE, Company.ALONE)],
)
def test_a_case_waits_until_incompatible_ones_have_left_and_been_tidied_after(pool, first, second):
    company_lock, events = CompanyLock(), []
    company_lock.enter("a", first, nothing)
    waiting = pool.submit(lambda: (company_lock.enter("b", second, nothing), events.append("entered")))
    assert is_blocked(waiting)
    company_lock.leave("a", lambda: events.append("tidied"))
    waiting.result(timeout=60)
    assert events == ["tidied", "entered"]


def test_members_share_one_outage_and_its_error(pool):
    company_lock, outages = CompanyLock(), []

    def outage():
        outages.append(1)
        raise OSError("no such operator")

    for member in "abc":
        company_lock.enter(member, Company.SIGKILL, nothing)
    meetings = [pool.submit(company_lock.together, member, outage) for member in "ab"]
    assert is_blocked(meetings[0])
    company_lock.leave("c", nothing)
    assert [str(meeting.exception(timeout=60)) for meeting in meetings] == ["no such operator"] * 2
    assert outages == [1]


def test_an_outage_is_prepared_beside_shared_cases_and_never_touches_one(pool):
    company_lock, events = CompanyLock(), []
    company_lock.enter("early", Company.SHARED, nothing)
    pool.submit(company_lock.enter, "stopper", Company.SIGKILL, nothing).result(timeout=60)
    outage = pool.submit(company_lock.together, "stopper", lambda: events.append("outage"))
    assert is_blocked(outage)
    company_lock.leave("early", lambda: events.append("tidied too soon"))
    outage.result(timeout=60)
    late = pool.submit(lambda: (company_lock.enter("late", Company.SHARED, nothing), events.append("entered")))
    assert is_blocked(late)
    company_lock.leave("stopper", lambda: events.append("tidied"))
    late.result(timeout=60)
    assert events == ["outage", "tidied", "entered"]


def test_the_second_outage_is_prepared_after_the_first_and_waits_for_its_cases_to_end(pool):
    company_lock, events = CompanyLock(), []
    company_lock.enter("killer", Company.SIGKILL, nothing)
    company_lock.together("killer", nothing)
    entering = pool.submit(company_lock.enter, "terminator", Company.SIGTERM, nothing)
    assert is_blocked(entering)
    company_lock.end_outage()
    entering.result(timeout=60)
    outage = pool.submit(company_lock.together, "terminator", lambda: events.append("outage"))
    assert is_blocked(outage)
    company_lock.leave("killer", lambda: events.append("tidied too soon"))
    outage.result(timeout=60)
    assert events == ["outage"]


def test_a_member_whose_next_case_cannot_join_leaves_first():
    company_lock, events = CompanyLock(), []
    company_lock.enter("a", Company.SHARED, nothing)
    company_lock.enter("a", Company.SHARED, lambda: events.append("tidied too soon"))
    company_lock.enter("a", Company.SIGTERM, lambda: events.append("tidied"))
    assert events == ["tidied"]
