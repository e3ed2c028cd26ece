"""The multi-stack machine that evaluates a rule's condition. It only ever jumps forward, so it always halts."""

import numpy as np

from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.structs import Array, Rows, Struct
from neurogeny.grammars.lbrain.rules import HEADER, TOKENS, Rule, parse_condition
from neurogeny.grammars.lbrain.settings import MAX_TOKENS

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _ENTER, _ROLL, _SWAP, _ABOVE, _BELOW, _AT_LEAST, _AT_MOST, _EQUAL = range(12)
_OR, _AND, _XOR, _NOT, _ENTER_BOOL, _ROLL_BOOL, _SWAP_BOOL, _FLOAT, _BOOL, _WANT_IN, _WANT_OUT = range(12, 23)
_IFJUMP, _NOP, _END, _XPOS, _YPOS, _ZPOS, _AXIS, _COUNT, _IS_SYNAPTOGENESIS = range(23, len(TOKENS))
_LARGEST = 1e30

FLOATS, BOOLS, WANTS_IN, WANTS_OUT = range(4)
CONTEXT = 6
"""x, y, z, the division's axis and count, and whether this is synaptogenesis."""


class Machine(Struct):
    stacks: Rows[np.float64]
    """A stack's values start at 1. Its place 0 holds what popping gives when it is empty."""
    depths: Array[np.int64]
    context: Array[np.float64]

    def __init__(self) -> None:
        stacks = np.zeros((4, MAX_TOKENS + 8))
        stacks[WANTS_IN:, 0] = -1
        super().__init__(stacks=stacks, depths=np.zeros(4, np.int64), context=np.zeros(CONTEXT))


@inline
def _push(stack: Array[np.float64], depth: int, value: float) -> int:
    stack[depth + 1] = value
    return depth + 1


@inline
def _pop(stack: Array[np.float64], depth: int) -> tuple[float, int]:
    return stack[depth], max(depth - 1, 0)


@inline
def _pop_two(stack: Array[np.float64], depth: int) -> tuple[float, float, int]:
    """The second value popped is the left operand."""
    return stack[max(depth - 1, 0)], stack[depth], max(depth - 2, 0)


@inline
def _rearrange(stack: Array[np.float64], depth: int, code: int) -> int:
    if code == _SWAP:
        left, right, depth = _pop_two(stack, depth)
        return _push(stack, _push(stack, depth, right), left)
    top, depth = _pop(stack, depth)
    return _push(stack, _push(stack, depth, top), top) if code == _ENTER else depth


@inline
def _calculate(code: int, left: float, right: float) -> float:
    if code == _DIVIDE:
        result = left / right if right else 0.0
    else:
        result = left * right if code == _MULTIPLY else left + right if code == _ADD else left - right
    return min(max(result, -_LARGEST), _LARGEST)


@inline
def _compare(code: int, left: float, right: float) -> bool:
    above, below = (code == _ABOVE) | (code == _AT_LEAST), (code == _BELOW) | (code == _AT_MOST)
    return (above & (left > right)) | (below & (left < right)) | ((code >= _AT_LEAST) & (left == right))


@routine
def evaluate(machine: Machine, rule: Array[np.float32]) -> None:
    """Run a packed rule's condition on empty stacks."""
    floats, bools = machine.stacks[FLOATS], machine.stacks[BOOLS]
    float_depth = bool_depth = in_depth = out_depth = 0
    jumping = False
    for place in range(HEADER, HEADER + 2 * int(rule[HEADER - 1]), 2):
        code, value = int(rule[place]), rule[place + 1]
        if _IFJUMP <= code <= _END:
            if code == _END:
                break
            truth, bool_depth = _pop(bools, bool_depth) if code == _IFJUMP else (0.0, bool_depth)
            jumping = truth != 0
        elif jumping:
            continue
        elif code == _FLOAT:
            float_depth = _push(floats, float_depth, value)
        elif code == _BOOL:
            bool_depth = _push(bools, bool_depth, value)
        elif code == _WANT_IN:
            in_depth = _push(machine.stacks[WANTS_IN], in_depth, value)
        elif code == _WANT_OUT:
            out_depth = _push(machine.stacks[WANTS_OUT], out_depth, value)
        elif code == _IS_SYNAPTOGENESIS:
            bool_depth = _push(bools, bool_depth, machine.context[code - _XPOS])
        elif code >= _XPOS:
            float_depth = _push(floats, float_depth, machine.context[code - _XPOS])
        elif code <= _DIVIDE:
            left, right, float_depth = _pop_two(floats, float_depth)
            float_depth = _push(floats, float_depth, _calculate(code, left, right))
        elif code <= _SWAP:
            float_depth = _rearrange(floats, float_depth, code)
        elif code <= _EQUAL:
            left, right, float_depth = _pop_two(floats, float_depth)
            bool_depth = _push(bools, bool_depth, _compare(code, left, right))
        elif code <= _XOR:
            left, right, bool_depth = _pop_two(bools, bool_depth)
            truth = max(left, right) if code == _OR else left * right if code == _AND else abs(left - right)
            bool_depth = _push(bools, bool_depth, truth)
        elif code == _NOT:
            truth, bool_depth = _pop(bools, bool_depth)
            bool_depth = _push(bools, bool_depth, 1 - truth)
        else:
            bool_depth = _rearrange(bools, bool_depth, code - _ENTER_BOOL + _ENTER)
    machine.depths[FLOATS], machine.depths[BOOLS] = float_depth, bool_depth
    machine.depths[WANTS_IN], machine.depths[WANTS_OUT] = in_depth, out_depth


@inline
def pop(machine: Machine, stack: int) -> float:
    """Take a value that the last evaluation left."""
    value, machine.depths[stack] = _pop(machine.stacks[stack], machine.depths[stack])
    return value


class _Program(Struct):
    rule: Array[np.float32]


@kernel
def _evaluate(machine: Machine, program: _Program) -> None:
    evaluate(machine, program.rule)


def stacks_after(condition: str, context: tuple[float, ...] = (0.0,) * CONTEXT) -> tuple[tuple[float, ...], ...]:
    """The float, boolean, want-in and want-out stacks that a condition leaves, each from the bottom up.

    >>> stacks_after("6 5 swap 4 1 >")[:2]
    ((5.0, 6.0), (True,))
    """
    machine = Machine()
    machine.context[:] = context
    _evaluate(machine, _Program(rule=np.frombuffer(Rule(0, (0, 0), parse_condition(condition)).packed(), np.float32)))
    stacks = zip(machine.stacks.tolist(), machine.depths, (float, bool, int, int), strict=True)
    return tuple(tuple(map(kind, stack[1 : depth + 1])) for stack, depth, kind in stacks)
