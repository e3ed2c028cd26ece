"""Compiled code is never stale, and its cache never stops a run."""

import functools
import gc
import importlib
from types import ModuleType

import numba
import numpy as np
import pytest

from commands import python
from neurogeny.fingerprints import Fingerprint

HEADER = "from neurogeny.compiled.kernels import inline, kernel\nimport numba, numpy as np\n"


@pytest.fixture
def lab(tmp_path):
    """Runs a kernel that calls a helper in a second file, which reads a constant from a third."""
    (tmp_path / "outer.py").write_text(f"{HEADER}import inner\n@kernel\ndef f(): return inner.g()\n")

    def run(constant=1, helper="@inline\ndef g(): return sizes.SIZE", before="", **env):
        (tmp_path / "sizes.py").write_text(f"SIZE = {constant}\n")
        (tmp_path / "inner.py").write_text(f"{HEADER}import sizes\n{helper}\n")
        env = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1", **env}
        done = python(f"import outer\n{before}\nprint(outer.f())", env=env, cwd=tmp_path)
        return int(done.stdout), "Compiling" in done.stderr

    return run


def test_the_cache_is_used_until_a_callee_or_a_constant_changes(lab):
    assert [lab(1), lab("1  # A comment."), lab(2)] == [(1, True), (1, False), (2, True)]
    assert lab(2, "@inline\ndef g(): return -sizes.SIZE") == (-2, True)
    assert lab(1) == (1, False)


def test_a_helper_with_numbas_own_cache_or_an_overload_is_not_stale(lab):
    cached = "@numba.njit(cache=True)\ndef g(): return sizes.SIZE"
    overloaded = "def g(): ...\n@numba.extending.overload(g)\ndef _g(): return lambda: sizes.SIZE"
    assert [lab(size, helper)[0] for helper in (cached, overloaded) for size in (1, 2)] == [1, 2, 1, 2]


def test_an_edit_after_import_does_not_poison_the_cache(lab):
    assert lab(1, before="open('sizes.py', 'w').write('SIZE = 2\\n')")[0] == 1
    assert lab(2)[0] == 2


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:900] + bytes(512) + data[1412:]],
    ids=["empty", "cut short", "zeroed"],
)
def test_a_damaged_file_is_compiled_again_and_mended(lab, tmp_path, spoil):
    lab()
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(spoil(file.read_bytes()))
    assert [lab(), lab()] == [(1, True), (1, False)]


def test_an_unusable_home_and_a_large_array_only_go_uncached(lab, tmp_path):
    assert lab(NUMBA_CACHE_DIR="", XDG_CACHE_HOME="", HOME=str(tmp_path / "outer.py"))[0] == 1
    large = "TABLE = np.full(10**6, sizes.SIZE)\n@inline\ndef g(): return TABLE[999]"
    assert [lab(size, large)[0] for size in (3, 3)] == [3, 3]


def test_processors_numba_versions_and_checked_mode_keep_files_of_their_own(lab, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/sitecustomize.py").write_text("import numba\nnumba.__version__ += '+other'")
    others = [{}, {"NUMBA_CPU_NAME": "generic"}, {"PYTHONPATH": str(tmp_path / "other")}, {"NEUROGENY_CHECKED": "1"}]
    assert [lab(**env)[1] for env in others * 2] == [True] * 4 + [False] * 4


def test_the_spiders_kernel_depends_on_the_constants_of_what_it_calls(monkeypatch):
    from spider.engines import batched, dynamics

    before = Fingerprint(batched._step).hex
    monkeypatch.setattr(dynamics, "_LIMIT_RECOVERY", 0.3)
    assert Fingerprint(batched._step).hex != before


def test_every_kernel_of_ours_can_be_cached():
    for name in (
        "geb.run",
        "geb.model.world",
        "spider.engines.batched",
        "spider.trials.trial",
        "spider.grammars.bitstring",
    ):
        importlib.import_module(name)
    importlib.import_module("geb").World("push", length=5)
    compiled = [one for one in gc.get_objects() if type(one) is numba.core.registry.CPUDispatcher]
    ours = [one for one in compiled if one.__module__.startswith(("geb.", "spider.", "neurogeny."))]
    assert len(ours) > 100
    assert [one.__name__ for one in ours if not Fingerprint(one).decides_machine_code] == []


def test_a_fingerprint_sees_slices():
    first, same, other = (Fingerprint(lambda row, part=part: row[part]) for part in (slice(1), slice(1), slice(2)))
    assert (first.is_exact, first.hex == same.hex, first.hex == other.hex) == (True, True, False)


def test_a_fingerprint_sees_arrays_closures_defaults_and_a_function_named_as_its_module():
    def make(table, gain=1):
        package = ModuleType("lab")
        package.size = ModuleType("lab.size")
        package.size.size = lambda scale=gain: table * scale
        fingerprint = Fingerprint(lambda: package.size.size())
        assert fingerprint.is_exact
        return fingerprint.hex

    assert make(np.zeros(3)) == make(np.zeros(3))
    assert len({make(np.zeros(3)), make(np.ones(3)), make(np.zeros(3), 2), make({"a": [1]}), make({"a": [2]})}) == 5


def test_a_fingerprint_owns_up_to_what_it_cannot_see():
    class Config(dict):
        __getattr__ = dict.__getitem__

    def imports():
        import json

        return json

    hidden = functools.partial(max, 3), np.poly1d([1]), np.random.default_rng().random, Config(), Config, imports
    assert [Fingerprint(lambda one=one: one).is_exact for one in hidden] == [False] * len(hidden)
    assert Fingerprint(lambda: np.sqrt(2), np.sqrt, max).is_exact
