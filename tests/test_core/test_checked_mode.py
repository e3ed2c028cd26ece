"""With NEUROGENY_CHECKED=1 an overrun raises, and neither engine makes one."""

import json
from pathlib import Path

import pytest

from commands import python
from samples import awkward, overruns

pytestmark = pytest.mark.slow  # It compiles both engines again.
TESTS = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The mode is chosen on import, so it needs a process of its own."""
    program = f"""
        import json, sys
        sys.path.insert(0, {str(TESTS)!r})
        from samples import awkward, overruns
        print(json.dumps({{"engines": awkward.outcomes("runs"), "accesses": overruns.outcomes()}}))
    """
    done = python(program, env={"NEUROGENY_CHECKED": "1"}, cwd=tmp_path_factory.mktemp("checked"))
    return json.loads(done.stdout.splitlines()[-1])


def test_the_engines_stay_in_bounds_and_give_the_same_results(checked, tmp_path):
    assert checked["engines"] == awkward.outcomes(tmp_path / "runs")


def test_each_kind_of_access_raises_just_past_its_bounds(checked):
    assert checked["accesses"] == {
        name: [place for place in overruns.PLACES if place in allowed]
        for name, (_, allowed) in overruns.ACCESSES.items()
    }
