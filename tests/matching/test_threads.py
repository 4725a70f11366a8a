import os
import subprocess
import sys

from threadpoolctl import ThreadpoolController, threadpool_limits

from stillme.matching.threads import one_thread


def test_the_callers_own_limit_comes_back_when_the_last_user_leaves():
    def fewest():
        return min(
            each["num_threads"] for each in ThreadpoolController().select(user_api="blas").info()
        )

    with threadpool_limits(2):
        before = fewest()
        with one_thread:
            with one_thread:
                assert fewest() == 1
            assert fewest() == 1
        assert fewest() == before


def test_the_limit_holds_in_any_thread_and_for_a_blas_that_is_loaded_later():
    program = """
import numpy, threading, threadpoolctl
from stillme.matching.threads import one_thread
with one_thread:
    pass
import scipy.linalg

@one_thread
def show():
    print({each["num_threads"] for each in threadpoolctl.threadpool_info()})

(other := threading.Thread(target=show)).start()
other.join()
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"{1}\n"
