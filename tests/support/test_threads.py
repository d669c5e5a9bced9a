import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from offscope import Detector
from offscope.methods.topics import Topics
from offscope.support.threads import one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_blas_threads():
    with threadpool_limits(2, user_api="blas"):
        yield


def test_threads_that_leave_in_the_order_they_came_put_the_setting_back():
    entered, may_leave = threading.Event(), threading.Event()

    @one_blas_thread()
    def work():
        entered.set()
        may_leave.wait()

    worker = threading.Thread(target=work, daemon=True)
    with one_blas_thread():
        worker.start()
        entered.wait()
        inside = blas_threads()
    may_leave.set()
    worker.join()
    assert (inside, blas_threads()) == ({1}, {2})


def test_an_error_puts_the_setting_back():
    with pytest.raises(KeyError), one_blas_thread():
        raise KeyError
    assert blas_threads() == {2}


def test_training_and_retraining_run_on_one_blas_thread(bank, monkeypatch):
    seen, fit = [], Topics.fit
    monkeypatch.setattr(
        Topics, "fit", staticmethod(lambda materials: seen.append(blas_threads()) or fit(materials))
    )
    detector = Detector.train(bank / "intents.csv", method="topics")
    detector.retrain(detector.examples[::2])
    assert (seen, blas_threads()) == ([{1}, {1}], {2})
