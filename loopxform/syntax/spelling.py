"""How an op was written in generic form, so that it can be printed the same way.

xDSL and MLIR do not always agree on which attributes are properties, or on their defaults, and
MLIR ignores a property that it does not know.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from xdsl.ir import Attribute, Operation


@dataclass(frozen=True)
class Spelling:
    properties: frozenset[str]
    attributes: frozenset[str]
    defaults: dict[str, Attribute]
    """The properties and attributes that xDSL's class added."""


SPELLINGS = WeakKeyDictionary[Operation, Spelling]()
"""This is a side table, as an attribute on the op would show in other printers and comparisons."""


def remember(op: Operation, properties: frozenset[str], attributes: frozenset[str]) -> None:
    written = properties | attributes
    defaults = {k: v for k, v in (op.properties | op.attributes).items() if k not in written}
    SPELLINGS[op] = Spelling(properties, attributes, defaults)


def as_written(op: Operation) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
    """Return the properties and the attributes of `op`, each in the place where it was written."""
    if (spelling := SPELLINGS.get(op)) is None:
        return op.properties, op.attributes
    properties, attributes = dict[str, Attribute](), dict[str, Attribute]()
    for held, place in ((op.properties, properties), (op.attributes, attributes)):
        for name, value in held.items():
            is_property, is_attribute = name in spelling.properties, name in spelling.attributes
            if is_property != is_attribute:
                (properties if is_property else attributes)[name] = value
            elif spelling.defaults.get(name) != value:
                place[name] = value
    return properties, attributes
