from contextlib import ExitStack

import pytest
from guarding import Mock, ScriptedChecker, guarding, running


@pytest.fixture(scope="package")
def served_mock():
    mock = Mock()
    with running(mock.app) as mock.url:
        yield mock


@pytest.fixture
def upstream(served_mock):
    served_mock.seen.clear()
    return served_mock


@pytest.fixture
def guard(upstream):
    """Starts a guard before the mock, which gives this answer."""
    with ExitStack() as stack:

        def start(answer, mode="repair", checker=None, path="/v1", **settings):
            upstream.answer = answer
            return stack.enter_context(guarding(upstream.url + path, checker or ScriptedChecker(), mode, **settings))

        yield start
