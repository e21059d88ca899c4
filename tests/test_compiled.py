"""The cache of compiled code, as processes share it and disks fail it."""

import subprocess
import sys

import numpy as np
import pytest

from gamebots.compiled import kernel


def double(values):
    return 2 * values[0]


def hits_after_a_call(kind=np.float64):
    """Each new kernel is as one in a new process."""
    compiled = kernel(double)
    assert compiled(np.array([21], kind)) == 42
    return sum(compiled.stats.cache_hits.values())


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMEBOTS_CACHE", str(tmp_path))
    return tmp_path


def test_each_signature_has_a_file_of_its_own_and_a_cut_one_is_compiled_again(cache):
    assert [hits_after_a_call(kind) for kind in (np.float64, np.int8, np.float64, np.int8)] == [0, 0, 1, 1]
    first, second = cache.rglob("*.nbc")
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:-100])
    assert [hits_after_a_call(kind) for kind in (np.float64, np.int8, np.float64, np.int8)] == [0, 0, 1, 1]


def test_a_cache_that_cannot_be_written_costs_only_the_compile(cache):
    (cache / "kernels").touch()
    assert [hits_after_a_call(), hits_after_a_call()] == [0, 0]


def test_cached_code_that_allocates_and_hashes_runs_without_the_rest_of_the_compiler(cache):
    (cache / "script.py").write_text("""
import sys, numpy as np
from gamebots.compiled import kernel

@kernel(allocates=True)
def hashed(word):
    return np.full(2, hash(word))

print(hashed("word")[1] == hash("word"), "numba.np.linalg" in sys.modules)
""")
    runs = [subprocess.check_output([sys.executable, cache / "script.py"], text=True) for _ in range(2)]
    assert [said.split() for said in runs] == [["True", "True"], ["True", "False"]]


def test_a_kernel_shares_no_callee_with_others(cache):
    """Or the order of loading would choose among copies that round differently."""

    @kernel
    def shout(number):
        for _ in range(50):
            print(number, "is", "too", "long", "to", "be", "inlined", number / 3)

    @kernel
    def twice(number):
        if number > 0:
            shout(number), shout(-number)

    twice(0.0)
    (compiled,) = twice.overloads.values()
    callees = [f for f in compiled.library.get_defined_functions() if "shout" in f.name]
    assert callees and {callee.linkage.name for callee in callees} == {"internal"}
