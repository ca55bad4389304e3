"""The ops of a script that find ops, mark them, and regroup handles."""

from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, StringAttr, UnitAttr
from xdsl.dialects.transform import MATCH_INTERFACES, MatchInterfaceEnum, MatchOp
from xdsl.ir import Attribute, Operation

from loopxform.ir.mlir_traits import is_isolated
from loopxform.ir.names import counted, op_name
from loopxform.models.registry import is_loop
from loopxform.rewriting.naming import OpNamer

from .errors import SilenceableStepError, StepError
from .handles import is_parameter
from .invocation import Action, Invocation, Payload


def tags_of(script: Iterable[Operation]) -> frozenset[str]:
    filters = (op.op_attrs for op in script if isinstance(op, MatchOp))
    return frozenset(name for each in filters if each is not None for name in each.data)


def _match(step: Invocation) -> Sequence[Payload]:
    """Find the matching ops. xDSL's version matches only by name, and skips unregistered ops."""
    names = step.optional("ops", ArrayAttr[StringAttr], "a list of names")
    attributes = step.optional("op_attrs", DictionaryAttr, "a dictionary")
    wanted = attributes.data.items() if attributes is not None else ()
    result_type = step.op.get_attr_or_prop("filter_result_type")
    operand_types = step.optional("filter_operand_types", ArrayAttr[Attribute], "a list of types")
    interface = step.optional("interface", IntegerAttr, "an integer")
    loop_like = MATCH_INTERFACES.index(MatchInterfaceEnum.LOOP_LIKE_INTERFACE)
    if interface is not None and interface.value.data != loop_like:
        raise StepError("the only interface that can be matched is LoopLikeInterface")

    def matches(op: Operation) -> bool:
        return (
            (names is None or StringAttr(op_name(op)) in names.data)
            and (interface is None or is_loop(op))
            and all(op.get_attr_or_prop(name) == value for name, value in wanted)
            and (result_type is None or list(op.result_types) == [result_type])
            and (operand_types is None or _has_operands(op, operand_types.data))
        )

    return [list(filter(matches, step.only().walk(region_first=True)))]


def _has_operands(op: Operation, types: Sequence[Attribute]) -> bool:
    """Return whether the operands have these types. A single type applies to all operands."""
    if len(types) == 1:
        return all(type == types[0] for type in op.operand_types)
    return list(op.operand_types) == list(types)


def _get_parent_op(step: Invocation) -> Sequence[Payload]:
    name, nth = step.text("op_name"), step.integer("nth_parent")
    if nth < 1:
        raise StepError("'nth_parent' must be positive")
    parents: list[Operation] = []
    for op in step.operands[0]:
        found = [
            parent
            for parent in _ops_around(op)
            if name in (None, op_name(parent))
            and (is_isolated(parent) or not step.flag("isolated_from_above"))
        ]
        if len(found) >= nth:
            parents.append(found[nth - 1])
        elif step.flag("allow_empty_results"):
            return [[]]
        else:
            raise SilenceableStepError(f"{OpNamer()(op)} has no such parent")
    return [list(dict.fromkeys(parents)) if step.flag("deduplicate") else parents]


def _ops_around(op: Operation) -> Iterator[Operation]:
    while (parent := op.parent_op()) is not None:
        yield (op := parent)


def _split_handle(step: Invocation) -> Sequence[Payload]:
    payload, count = step.operands[0], len(step.op.results)
    overflow = step.optional("overflow_result", IntegerAttr, "an integer")
    if overflow is not None and overflow.value.data not in range(count):
        raise StepError("'overflow_result' must be the position of a result")
    may_be_short = not step.flag("fail_on_payload_too_small") or (
        not payload and step.flag("pass_through_empty_handle")
    )
    if (len(payload) < count and not may_be_short) or (len(payload) > count and overflow is None):
        has = f"{counted(count, 'result')}, but its handle points to {counted(len(payload), 'op')}"
        raise SilenceableStepError(f"it has {has}")
    parts = [list(payload[k : k + 1]) for k in range(count)]
    if overflow is not None:
        parts[overflow.value.data] += payload[count:]
    return parts


def _merge_handles(step: Invocation) -> Sequence[Payload]:
    merged = [op for payload in step.operands for op in payload]
    if not step.flag("deduplicate"):
        return [merged]
    if is_parameter(step.op.results[0]):
        return [list({_value_of(op): op for op in merged}.values())]
    return [list(dict.fromkeys(merged))]


def _parameter(step: Invocation) -> Sequence[Payload]:
    step.required("value", Attribute, "the value of the parameter")
    return [[step.op]]


def _value_of(parameter: Operation) -> Attribute:
    value = parameter.get_attr_or_prop("value")
    assert value is not None
    return value


def _annotate(step: Invocation) -> Sequence[Payload]:
    if list(map(is_parameter, step.op.operands)) not in ([False], [False, True]):
        raise StepError("it needs a handle to ops, and at most one parameter")
    name = step.required("name", StringAttr, "a string").data
    if not name:
        raise StepError("'name' must not be empty")
    targets, *parameter = step.operands
    values = list(map(_value_of, parameter[0])) if parameter else [UnitAttr()]
    if len(values) == 1:
        values *= len(targets)
    if len(values) != len(targets):
        got = f"{counted(len(values), 'value')} for {counted(len(targets), 'op')}"
        raise SilenceableStepError(f"its parameter has {got}")
    for op, value in zip(targets, values, strict=True):
        (op.properties if name in op.properties else op.attributes)[name] = value
    return []


ACTIONS = {
    "transform.merge_handles": Action(
        _merge_handles, results=1, operands=None, options=["deduplicate"], parameters_from=0
    ),
    "transform.param.constant": Action(_parameter, results=1, operands=0, options=["value"]),
    "transform.annotate": Action(
        _annotate, results=0, operands=None, options=["name"], parameters_from=1
    ),
    "transform.structured.match": Action(_match, results=1),
    "transform.get_parent_op": Action(_get_parent_op, results=1),
    "transform.cast": Action(lambda step: step.operands, results=1),
    "transform.split_handle": Action(_split_handle, results=None),
}
