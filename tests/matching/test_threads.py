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


def test_a_blas_that_is_loaded_later_is_limited_too():
    program = """
import numpy, threadpoolctl
from stillme.matching.threads import one_thread
with one_thread:
    pass
import scipy.linalg
with threadpoolctl.threadpool_limits(2), one_thread:
    print({each["num_threads"] for each in threadpoolctl.threadpool_info()})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{1}\n"
