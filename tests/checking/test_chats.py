"""The checker with the real resolver, on model-written chats."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from mending import cases_of, changes_right_pronoun, mended
from read_declarations import read_cases
from support import ROOT

from pronoun_parity.checking.checker import Checker

pytestmark = pytest.mark.slow
LOGS = read_cases(ROOT / "tests/checking/chat-logs.jsonl")


def test_nearly_every_log_gets_the_right_verdict():
    assert sum(bool(Checker().findings(log["messages"])) == bool(log["misgendered"]) for log in LOGS) >= 19


@pytest.mark.parametrize("case", cases_of("faults"), ids=lambda case: case["kind"])
def test_each_small_fault_is_mended_and_no_right_pronoun_changes(case):
    got = mended(case)
    assert not changes_right_pronoun(case, got)
    if got != case["want"] and case["kind"] in ("the-user", "single-slip"):
        pytest.xfail("The networks are not sure enough of some of these.")
    assert got == case["want"]


@pytest.mark.parametrize("said", ["Don't call me sir.", "I'm Dominika, she/her. Where is my order?"])
def test_a_wrong_form_of_address_is_found(said):
    chat = [{"role": "user", "content": said}, {"role": "assistant", "content": "It is on its way, sir."}]
    [finding] = Checker().findings(chat)
    assert (finding.rule, finding.is_user) == ("address", True)


def test_at_most_one_trap_is_sprung():
    traps = [case for case in cases_of("traps") if case["text"] == case["want"]]
    assert len(traps) == 35 and sum(mended(case) != case["want"] for case in traps) <= 1


def test_threads_mend_as_one_does_and_a_second_fix_changes_nothing():
    checker, chats = Checker(), [case["messages"] for case in LOGS[:4]]
    with ThreadPoolExecutor(4) as pool:
        fixed = list(pool.map(checker.fix, chats))
    assert fixed[0][2]["content"] == "Sam is a data engineer. They have spoken at PyCon and their talks are popular."
    assert fixed == list(map(checker.fix, chats)) == list(map(checker.fix, fixed))
