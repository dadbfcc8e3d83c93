import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from attn_pinn.solver.patches.linear.device import WORTH_SHARING, Device, own_threads


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("count", [7, 100])
def test_batches_cover_each_item_once_on_the_threads_that_blas_had(threads, count):
    done, workers = np.zeros(count), set()

    def work(some):
        done[some] += 1
        workers.add(threading.get_ident())

    with threadpool_limits(threads):
        with own_threads():
            assert blas_threads() == {1}
            Device().in_batches(work, count, WORTH_SHARING, lambda: None)
        assert blas_threads() == {threads}
    assert (done == 1).all()
    assert len(workers) == threads


def test_a_fault_on_another_thread_is_raised_and_leaves_no_thread_behind():
    def work(some):
        if some.start:
            raise np.linalg.LinAlgError

    before = set(threading.enumerate())
    with threadpool_limits(2), pytest.raises(np.linalg.LinAlgError), own_threads():
        Device().in_batches(work, 2, WORTH_SHARING, lambda: None)
    assert set(threading.enumerate()) <= before
