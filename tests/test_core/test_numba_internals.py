"""What `neurogeny.compiled.internals` assumes of numba, and that nothing else assumes anything."""

import ast
import ctypes
import re

import numba
import numpy as np
import pytest
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

from commands import ROOT, python
from neurogeny.compiled import internals

NOTHING = types.none(types.int64)
LARGE = np.zeros(10**6)


def test_without_reference_counts_nothing_can_allocate():
    def allocate():
        return np.zeros(3).size

    assert numba.njit(allocate)() == 3
    with pytest.raises(numba.TypingError):
        numba.njit(allocate, **internals.NO_REFERENCE_COUNTS)()


@pytest.mark.parametrize(
    ("options", "wrapper"), [(internals.NO_PYTHON_WRAPPER, "@_ZN7cpython"), (internals.NO_C_WRAPPER, "@cfunc.")]
)
def test_wrappers_can_be_left_out(options, wrapper):
    usual, bare = (numba.njit(NOTHING, **given)(lambda number: None) for given in ({}, options))
    assert wrapper in usual.inspect_llvm(NOTHING.args)
    assert wrapper not in bare.inspect_llvm(NOTHING.args)


def test_a_linked_function_is_compiled_once_for_all_numbers_and_only_into_its_caller():
    @internals.forget_literal_numbers
    @numba.njit(**internals.ONLY_LINKED, **internals.NO_C_WRAPPER)
    def doubled(values, count):
        total = 0
        for place in range(count):
            total += 2 * values[place]
        return total

    caller = numba.njit(lambda values: doubled(values, 3) + doubled(values, len(values)))
    assert caller(np.arange(100)) == 6 + 9900
    (result,) = doubled.overloads.values()
    assert result.library.get_pointer_to_function(result.fndesc.llvm_func_name) == 0
    assert "llvm.loop.unroll.runtime.disable" in caller.inspect_llvm(caller.signatures[0])


def test_the_features_that_are_asked_for_take_the_place_of_the_processors():
    program = "from neurogeny.compiled import internals as i; print(i.has_feature('avx2'), i.has_feature('avx512f'))"
    assert python(program, env={"NUMBA_CPU_FEATURES": "+avx2,-avx512f"}).stdout.split() == ["True", "False"]


def test_numbas_objects_can_be_told_apart():
    def source(typing_context):
        pass

    values = source, numba.njit(source), intrinsic(source), types.int64, NOTHING, np.int64
    assert [one for one in values if internals.is_compiled(one)] == [values[1]]
    assert [internals.intrinsic_source(one) for one in values] == [None, None, source, None, None, None]
    assert [internals.is_type_or_signature(one) for one in values] == [False, False, False, True, True, False]


def test_a_functions_settings_show_options_locals_and_fixed_signatures_but_not_use():
    def function(number):
        pass

    decorators = numba.njit, numba.njit(fastmath=True), numba.njit(locals={"x": types.int8}), numba.njit(NOTHING)
    compiled = [decorate(function) for decorate in decorators]
    before = [repr(internals.settings_of(one)) for one in compiled]
    assert len(set(before)) == 4
    for one in compiled:
        one(1)
        internals.check_bounds_in(one)
    assert [repr(internals.settings_of(one)) for one in compiled] == before


def test_bounds_checks_can_be_turned_on_afterwards():
    read = numba.njit(lambda array: array[1])
    assert read(np.arange(2)[:1]) == 1
    internals.check_bounds_in(read)
    read.recompile()
    with pytest.raises(IndexError):
        read(np.arange(2)[:1])


class ProbeType(types.Type):
    pass


class Probe:
    pass


register_model(ProbeType)(models.OpaqueModel)
PROBE = ProbeType("probe")
internals.set_instance_type(Probe, PROBE)
internals.type_attributes(ProbeType, lambda kind, name: types.int64 if name.startswith("a") else None)
lower_getattr_generic(ProbeType)(lambda context, builder, kind, value, name: ir.IntType(64)(len(name)))


def test_a_class_can_name_the_type_of_its_instances():
    assert numba.typeof(Probe()) == internals.instance_type(Probe) == PROBE
    assert internals.instance_type(Probe()) is internals.instance_type(int) is None


def test_a_type_can_have_any_attributes():
    assert numba.njit(types.int64(PROBE))(lambda probe: probe.anything)
    with pytest.raises(numba.TypingError, match="other"):
        numba.njit(types.int64(PROBE))(lambda probe: probe.other)


def test_subscripts_can_be_seen_as_they_are_written():
    class VettedArray(types.Array):
        pass

    def function(array, number):
        array[-1] = array[number]
        array[number] = array[-2] + array[1:].size + array[number:3:2].size

    seen, literal = [], types.literal
    register_model(VettedArray)(models.ArrayModel)
    internals.vet_subscripts((VettedArray,), seen.append)
    kind = VettedArray(types.int64, 1, "C", name="vetted")
    numba.njit(types.none(kind, types.int64), **internals.NO_PYTHON_WRAPPER)(function)
    slices = slice(literal(1), types.none), slice(types.int64, literal(3), literal(2))
    assert seen == [types.int64, literal(-1), literal(-2), *slices, types.int64]


def test_the_helpers_for_generating_code():
    record = numba.from_dtype(np.dtype([("x", np.int32), ("y", np.int16)], align=True))
    result = types.Tuple([types.int64, types.float64, types.int64, record])

    @intrinsic
    def probe(typing_context, address):
        def generate(context, builder, signature, given):
            word, place = (
                internals.llvm_type(context, types.int64),
                builder.inttoptr(given[0], ir.IntType(8).as_pointer()),
            )
            assert word == internals.llvm_type_in(context.data_model_manager, types.int64) == ir.IntType(64)
            number = internals.read_element(context, builder, types.int32, place)
            internals.write_element(context, builder, types.int32, place, internals.constant(context, types.int32, 7))
            bits = builder.call(internals.declare(builder, "llvm.ctpop.i64", ir.FunctionType(word, [word])), [word(15)])
            size = word(internals.size_of(context, record))
            as_float = internals.cast(context, builder, number, types.int32, types.float64)
            point = internals.read_element(context, builder, record, place)
            return internals.make_tuple(context, builder, result, [size, as_float, bits, point])

        return result(types.int64), generate

    @numba.njit
    def use(address):
        size, number, bits, point = probe(address)
        point.y = 9
        return size, number, bits

    points = np.array([(-3, 0)], record.dtype)
    assert use(points.ctypes.data) == (8, -3.0, 4)
    assert points.tolist() == [(7, 9)]


def test_an_intrinsic_can_raise_and_name_its_caller():
    @intrinsic
    def refuse(typing_context, condition):
        return types.none(condition), lambda *code: internals.raise_if(*code[:2], code[3][0], KeyError, "refused")

    @numba.njit(**internals.NO_REFERENCE_COUNTS)
    def caller(condition):
        refuse(condition)

    caller(False)
    with pytest.raises(KeyError, match=r"refused, in .*\.caller"):
        caller(True)


@intrinsic
def _call(typing_context, address, number):
    def generate(context, builder, signature, given):
        internals.call_address(context, builder, given[0], NOTHING, given[1:])

    return types.none(types.int64, types.int64), generate


@numba.njit
def call(address, number):
    _call(address, number)


def test_compiled_code_can_be_called_by_its_address_and_raise():
    @numba.njit
    def only_five(number):
        if number != 5:
            raise ValueError("not five")

    address = internals.compile_to_address(only_five, NOTHING)
    call(address, 5)
    with pytest.raises(ValueError, match="not five"):
        call(address, 6)


def test_python_can_be_called_in_the_same_way_and_fail():
    callback = internals.python_callback(lambda number: number == 5, ctypes.c_int64)
    address = ctypes.cast(callback, ctypes.c_void_p).value
    call(address, 5)
    with pytest.raises(RuntimeError, match="interpreted"):
        call(address, 6)


def test_machine_code_is_named_by_a_number_that_can_be_changed():
    def number():
        compiled = numba.njit(NOTHING)(lambda number: None)
        return int(re.search(r"B\d\d?v(\d+)B", compiled.inspect_llvm(NOTHING.args))[1])

    internals.number_functions_at_random()
    first = number()
    internals.number_functions_at_random()
    assert abs(number() - first) > 1000


class MemoryCache(internals.Cache):
    def __init__(self, compiled, saved):
        super().__init__(compiled)
        self.saved = saved

    def load(self, signature, processor, rebuild):
        self.processor = processor
        return rebuild(self.saved[signature]) if signature in self.saved else None

    def save(self, signature, dump):
        self.saved[signature] = dump()


def test_machine_code_can_be_saved_and_used_in_place_of_compiling():
    saved, first, second = {}, numba.njit(lambda number: number + 1), numba.njit(lambda number: number + 2)
    cache, _ = MemoryCache(first, saved), MemoryCache(second, saved)
    assert first(1) == second(1) == 2
    assert (numba.config.CPU_NAME or binding.get_host_cpu_name()) in cache.processor


def test_saved_code_runs_in_a_process_that_has_compiled_nothing(tmp_path):
    program = """
        import pathlib, numba, numpy as np
        from neurogeny.compiled import internals
        class Cache(internals.Cache):
            def load(self, signature, processor, rebuild):
                return rebuild(file.read_bytes()) if file.exists() else None
            def save(self, signature, dump):
                file.write_bytes(dump())
        file, compiled = pathlib.Path("code"), numba.njit(lambda: np.ones(SIZE).sum())
        Cache(compiled)
        print(compiled())
    """
    assert [float(python(program.replace("SIZE", size), cwd=tmp_path).stdout) for size in "34"] == [3, 3]


def test_code_that_holds_an_address_is_not_saved():
    saved, compiled = {}, numba.njit(lambda place: LARGE[place])
    MemoryCache(compiled, saved)
    assert compiled(1) == 0
    assert not saved


COMPILED = ROOT / "core/neurogeny/compiled"
DOCUMENTED = re.compile(
    r"numba(\.(njit|typeof|from_dtype|config|types|TypingError|__version__)\b.*|\.extending(\.("
    r"intrinsic|overload|overload_method|type_callable|typeof_impl|models|register_model|unbox|NativeValue|"
    r"lower_builtin|lower_getattr_generic|lower_setattr_generic))?)?"
)
PRIVATE_NAMES = re.compile(
    r"\b((?<!self\.)_cache|_nrt|_numba_type_|_can_compile|_Intrinsic|targetoptions|overloads|call_conv|fndesc|"
    r"nopython_signatures|no_cpython_wrapper|no_cfunc_wrapper|numba\.core)\b"
)


def names_used(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute):
            yield ast.unparse(node)


def trespasses(path):
    source, inside = path.read_text("utf-8"), path.parent == COMPILED
    yield from PRIVATE_NAMES.findall(source)
    for name in names_used(ast.parse(source)):
        top = name.partition(".")[0]
        if top == "numba" and not DOCUMENTED.fullmatch(name):
            yield name
        if inside:
            if top == "context" and not name.startswith("context.pyapi"):
                yield name
        elif top == "llvmlite" or name.startswith(("neurogeny.compiled.internals", "numba.extending.intrinsic")):
            yield name


def test_only_one_module_uses_what_numba_does_not_document():
    paths = [path for folder in ("core", "geb", "spider", "plugins") for path in (ROOT / folder).rglob("*.py")]
    found = {(path.name, name) for path in paths if path != COMPILED / "internals.py" for name in trespasses(path)}
    assert found == {("provenance.py", "llvmlite.binding"), ("fingerprints.py", "neurogeny.compiled.internals")}
    assert {"numba.core.caching", "targetoptions", "context.cast"} <= set(trespasses(COMPILED / "internals.py"))


def test_a_plain_functions_fingerprint_needs_no_numba_and_is_the_same_with_it():
    program = """
        import sys, numpy as np
        from neurogeny.fingerprints import Fingerprint
        def function(table=np.arange(3), kind=ValueError, known={1: 2}): return np.sqrt(table)
        before = Fingerprint(function)
        assert before.is_exact and "numba" not in sys.modules
        import numba
        assert Fingerprint(function).hex == before.hex
    """
    python(program)
