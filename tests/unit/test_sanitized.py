"""The unit tests, as clang builds them under the sanitizers."""
import pytest
import units


@pytest.mark.parametrize("program", units.programs("*_test"))
def test_under_asan_and_ubsan(program):
    units.run("sanitized", program)


@pytest.mark.parametrize("program", units.programs("shared_*_test"))
def test_under_tsan(program):
    units.run("threads", program)
