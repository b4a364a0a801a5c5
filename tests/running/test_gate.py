from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from conformance.harness.gate import Gate
from conformance.model.case import Company


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as executor:
        yield executor


def is_blocked(future):
    return not wait([future], timeout=0.1).done


@pytest.mark.parametrize(("first", "second"), [(Company.SHARED, Company.SIGKILL), (Company.ALONE, Company.ALONE)])
def test_a_case_waits_until_incompatible_ones_have_left_and_been_tidied_after(pool, first, second):
    gate, events = Gate(), []
    gate.enter("a", first)
    waiting = pool.submit(lambda: (gate.enter("b", second), events.append("entered")))
    assert is_blocked(waiting)
    gate.leave("a", lambda: events.append("tidied"))
    waiting.result(timeout=60)
    assert events == ["tidied", "entered"]


def test_members_share_one_outage_and_its_error(pool):
    gate, outages = Gate(), []

    def outage():
        outages.append(1)
        raise OSError("no such operator")

    for member in "abc":
        gate.enter(member, Company.SIGKILL)
    meetings = [pool.submit(gate.together, member, outage) for member in "ab"]
    assert is_blocked(meetings[0])
    gate.leave("c", lambda: None)
    assert [str(meeting.exception(timeout=60)) for meeting in meetings] == ["no such operator"] * 2
    assert outages == [1]
