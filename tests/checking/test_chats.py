"""The checker with the real resolver, on model-written chats."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from check_chats import FOLDER, judge
from read_declarations import read_cases

from pronoun_parity.checking.checker import Checker

pytestmark = pytest.mark.slow
LOGS = read_cases(FOLDER / "chat-logs.jsonl")


def test_nearly_every_log_gets_the_right_verdict():
    assert sum(is_right for *_, is_right in judge(Checker(), LOGS)) >= 19


def test_threads_mend_as_one_does_and_a_second_fix_changes_nothing():
    checker, chats = Checker(), [case["messages"] for case in LOGS[:4]]
    with ThreadPoolExecutor(4) as pool:
        mended = list(pool.map(checker.fix, chats))
    assert mended[0][2]["content"] == "Sam is a data engineer. They have spoken at PyCon and their talks are popular."
    assert mended == list(map(checker.fix, chats)) == list(map(checker.fix, mended))
