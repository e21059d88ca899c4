"""The cache of compiled code, as processes share it and disks fail it."""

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
