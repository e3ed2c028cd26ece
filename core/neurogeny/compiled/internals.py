"""Everything that this project uses of numba that numba does not document.

Before raising the bound on numba's version, run tests/test_core/test_numba_internals.py: it tests each assumption.
"""

import ctypes
import itertools
import pickle
import secrets
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import ir as llvm
from numba import types
from numba.core import bytecode, caching, cgutils, codegen, compiler, ir, rewrites, serialize
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.typing.templates import AttributeTemplate
from numba.extending import _Intrinsic, infer_getattr

# Options for `numba.njit`.
NO_REFERENCE_COUNTS = {"_nrt": False}
NO_PYTHON_WRAPPER = {"no_cpython_wrapper": True}
NO_C_WRAPPER = {"no_cfunc_wrapper": True}


class _LinkedLibrary(codegen.JITCodeLibrary):
    """Code that is only linked into its callers, which optimise it and make its machine code.

    numba would do both for every function with all that it calls, and so repeat them at each level of calls.
    """

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def add_ir_module(self, module: Any) -> None:
        """Our loops are short, and use vectors where they can, so LLVM's longer copies of them only cost time."""
        hints = [module.add_metadata(["llvm.loop.unroll.runtime.disable"])]
        hints.append(module.add_metadata(["llvm.loop.vectorize.enable", llvm.IntType(1)(0)]))
        for function in module.functions:
            earlier = set()
            for block in function.blocks:
                earlier.add(id(block))
                if any(id(target) in earlier for target in block.terminator.operands):
                    loop = module.add_metadata([f"{function.name}.{block.name}"])
                    loop.operands = loop, *hints  # A loop's description starts with itself.
                    block.terminator.set_metadata("llvm.loop", loop)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _LinkedCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


ONLY_LINKED = {"pipeline_class": _LinkedCompiler, **NO_PYTHON_WRAPPER}
"""For a function that only compiled code calls."""


def forget_literal_numbers(compiled: Any) -> Any:
    """Compile it once for all numbers that callers write out, and not once for each. Gives it back."""
    template_for = compiled.get_call_template

    def plain(kind: Any) -> Any:
        return kind.literal_type if isinstance(kind, types.IntegerLiteral | types.BooleanLiteral) else kind

    compiled.get_call_template = lambda arguments, keywords: template_for(tuple(map(plain, arguments)), keywords)
    return compiled


# Looking into numba's objects.


def has_feature(name: str) -> bool:
    """Whether the processor that numba compiles for is said to have one, such as `avx512f`."""
    features = numba.config.CPU_FEATURES
    return f"+{name}" in (codegen.get_host_cpu_features() if features is None else features).split(",")


def is_compiled(value: Any) -> bool:
    return isinstance(value, Dispatcher)


def settings_of(compiled: Any) -> tuple[Any, ...]:
    """Its options, local types and any fixed signatures. Not `boundscheck`, which `check_bounds_in` changes."""
    options = [pair for pair in sorted(compiled.targetoptions.items()) if pair[0] != "boundscheck"]
    return options, compiled.locals, () if compiled._can_compile else compiled.nopython_signatures


def check_bounds_in(compiled: Any) -> None:
    """Have a function check its indices into numpy's arrays, from when it is next compiled."""
    compiled.targetoptions["boundscheck"] = True


def intrinsic_source(value: Any) -> Any:
    """The Python function that defines an intrinsic, or None for anything else."""
    return value.__wrapped__ if isinstance(value, _Intrinsic) else None


def is_type_or_signature(value: Any) -> bool:
    return any(kind.__module__.startswith(("numba.core.types.", "numba.core.typing.")) for kind in type(value).__mro__)


# Typing.


def set_instance_type(python_class: Any, kind: Any) -> None:
    """Give a class's instances a numba type. A call finds it much sooner than one registered with `typeof_impl`."""
    python_class._numba_type_ = kind


def instance_type(value: Any) -> Any:
    """What `set_instance_type` gave this class, or None."""
    return getattr(value, "_numba_type_", None) if isinstance(value, type) else None


def type_attributes(type_class: type, resolve: Callable[[Any, str], Any]) -> None:
    """`resolve(kind, name)` gives the type of any attribute of these types, or None if there is no such attribute."""

    @infer_getattr
    class Attributes(AttributeTemplate):
        key = type_class

        def generic_resolve(self, kind: Any, name: str) -> Any:
            return resolve(kind, name)


def vet_subscripts(type_classes: tuple[type, ...], vet: Callable[[Any], None]) -> None:
    """Show `vet`, which may raise, each subscript of these types in any function that is compiled.

    It gets the index's type, or for a slice, a `slice` of its parts' types: numba types `[1:]` and `[1:2]` alike.
    """

    @rewrites.register_rewrite("after-inference")
    class Vetting(rewrites.Rewrite):
        def match(self, function: Any, block: Any, type_of: Any, _: Any) -> bool:
            for container, index in _subscripts(block):
                if isinstance(type_of[container.name], type_classes):
                    try:
                        vet(_written_index(function, index, type_of))
                    except numba.TypingError as error:
                        raise numba.TypingError(str(error), loc=index.loc) from None
            return False


def _subscripts(block: Any) -> Iterator[tuple[Any, Any]]:
    for statement in block.body:
        if isinstance(statement, ir.SetItem):
            yield statement.target, statement.index
        elif isinstance(statement, ir.StaticSetItem):
            yield statement.target, statement.index_var
        elif isinstance(statement, ir.Assign) and isinstance(value := statement.value, ir.Expr):
            if value.op == "getitem":
                yield value.value, value.index
            elif value.op == "static_getitem" and value.index_var is not None:
                yield value.value, value.index_var


def _written_index(function: Any, index: Any, type_of: Any) -> Any:
    kind = type_of[index.name]
    if isinstance(kind, types.SliceType):
        for block in function.blocks.values():
            made: Any = getattr(block.find_variable_assignment(index.name), "value", None)
            if getattr(made, "op", None) == "call" and getattr(type_of[made.func.name], "typing_key", None) is slice:
                return slice(*(type_of[part.name] for part in made.args))
    return kind


# Generating code, for intrinsics.


def llvm_type(context: Any, kind: Any) -> Any:
    return context.get_value_type(kind)


def llvm_type_in(manager: Any, kind: Any) -> Any:
    """The same for a data model, which has no context."""
    return manager.lookup(kind).get_value_type()


def size_of(context: Any, kind: Any) -> int:
    """In bytes, as an array's element."""
    return context.get_abi_sizeof(context.get_data_type(kind))


def constant(context: Any, kind: Any, value: Any) -> Any:
    return context.get_constant(kind, value)


def cast(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    return context.cast(builder, value, given, wanted)


def make_tuple(context: Any, builder: Any, kind: Any, values: Sequence[Any]) -> Any:
    return context.make_tuple(builder, kind, values)


def read_element(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    """A number is loaded. A record is not copied, so setting its fields changes the array."""
    return context.unpack_value(builder, kind, builder.bitcast(address, context.get_data_type(kind).as_pointer()))


def write_element(context: Any, builder: Any, kind: Any, address: Any, value: Any) -> None:
    context.pack_value(builder, kind, value, builder.bitcast(address, context.get_data_type(kind).as_pointer()))


def declare(builder: Any, name: str, function_type: Any) -> Any:
    """One of LLVM's own functions."""
    return cgutils.get_or_insert_function(builder.module, function_type, name)


def store_volatile(builder: Any, value: Any, address: Any) -> None:
    """llvmlite has no such instruction, but writes any by asking it to describe itself."""
    text = f"store volatile {value.type} {value.get_reference()}, {address.type} {address.get_reference()}, align 1\n"
    builder.store(value, address).descr = lambda parts: parts.append(text)


def raise_if(context: Any, builder: Any, condition: Any, error: type[Exception], message: str) -> None:
    """The message goes on to name the function that is being compiled."""
    with builder.if_then(condition, likely=False):
        where = f"{context.fndesc.modname}.{context.fndesc.qualname}"
        context.call_conv.return_user_exc(builder, error, (f"{message}, in {where}",))


# Calling through an address.

_SUCCEEDED, _FAILED = 0, -100
"""What a Python callback returns. numba gives the second status no meaning."""


def compile_to_address(compiled: Any, signature: Any) -> int:
    """Where the machine code starts. It stays there for as long as `compiled` lives and is not compiled again."""
    compiled.compile(signature)
    result = compiled.overloads[signature.args]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def call_address(context: Any, builder: Any, address: Any, signature: Any, arguments: Sequence[Any]) -> None:
    """Call a function that returns nothing, and pass on whatever it raises."""
    convention = context.call_conv
    kind = convention.get_function_type(signature.return_type, signature.args)
    function = builder.inttoptr(address, kind.as_pointer())
    status, _ = convention.call_function(builder, function, signature.return_type, signature.args, arguments)
    with builder.if_then(builder.icmp_signed("==", status.code, status.code.type(_FAILED)), likely=False):
        convention.return_user_exc(builder, RuntimeError, ("an interpreted function failed",))
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)


def python_callback(function: Callable[..., bool], *argument_types: Any) -> Any:
    """A ctypes function that `call_address` can call. `function` must not raise, but says if it succeeded."""

    def call(result: int, exception: int, *arguments: Any) -> int:
        return _SUCCEEDED if function(*arguments) else _FAILED

    return ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *argument_types)(call)


# Keeping machine code.


def number_functions_at_random() -> None:
    """Machine code is linked by name, and numba numbers functions from 1 in every process.

    So two that different processes had cached could share a name, and one would run in place of the other.
    """
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


class Cache(caching.NullCache):
    """Takes the place of a function's cache. numba calls `load` before it compiles, and `save` after."""

    def __init__(self, compiled: Any) -> None:
        compiled._cache = self

    def load(self, signature: Any, processor: Any, rebuild: Callable[[bytes], Any]) -> Any:
        """What `rebuild` makes of the code that was saved for this signature and processor, or None."""
        raise NotImplementedError

    def save(self, signature: Any, dump: Callable[[], bytes]) -> None:
        raise NotImplementedError

    def load_overload(self, signature: Any, context: Any) -> Any:
        def rebuild(code: bytes) -> Any:
            rtsys.initialize(context)  # numba's own cache would load all of its compiler, in a third of a second.
            return compiler.CompileResult._rebuild(context, *pickle.loads(code))

        return self.load(signature, context.codegen().magic_tuple(), rebuild)

    def save_overload(self, signature: Any, result: Any) -> None:
        # Code that reads a large global array holds its address, which is good only in this process.
        if not result.library.has_dynamic_globals and not result.lifted:
            self.save(signature, lambda: serialize.dumps(result._reduce()))
