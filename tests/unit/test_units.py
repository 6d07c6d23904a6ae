"""The unit tests, as gcc builds them."""
import pytest
import units


@pytest.mark.parametrize("program", units.programs("*_test"))
def test_unit(program):
    units.run(".", program)
