import logging
import time

import pytest

from rsajax.errors import UserError
from rsajax.papers import schedule
from rsajax.papers.schedule import Step

pytestmark = pytest.mark.parametrize("overlap", [False, True])


def test_a_step_waits_for_those_it_comes_after(overlap):
    done = []
    first = Step("First", lambda: (time.sleep(0.05), done.append("first")))
    each = Step("Each", done.append, [1, 2, 3], after=[first])
    last = Step("Last", lambda: done.append(len(done)), after=[each])
    schedule.run([first, each, last], overlap=overlap)
    assert (done[0], sorted(done[1:4]), done[4:]) == ("first", [1, 2, 3], [4])


def test_an_error_stops_what_depends_on_it(overlap):
    def fail():
        raise UserError("No room.")

    done, level = [], logging.getLogger("rsajax").level
    first = Step("First", fail)
    with pytest.raises(UserError, match="No room"):
        schedule.run([first, Step("Each", done.append, [1], after=[first])], overlap=overlap)
    assert not done
    assert logging.getLogger("rsajax").level == level
