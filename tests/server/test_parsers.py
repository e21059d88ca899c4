"""A short, seeded run of what tests/fuzz.py does at length."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz_targets import TARGETS, examples

splices = st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3))


@pytest.mark.parametrize("name", TARGETS)
def test_a_damaged_input_is_read_or_refused(name, tmp_path):
    valid = examples(TARGETS[name], tmp_path)

    @settings(max_examples=60)
    @given(st.integers(0, len(valid) - 1), st.lists(splices, max_size=3))
    def survives(which, changes):
        data = bytearray(valid[which])
        for where, cut, new in changes:
            at = int(where * min(len(data), 2000))
            data[at : at + cut] = new
        TARGETS[name](bytes(data), tmp_path)

    survives()
