"""Turns an exception from one of xDSL's parsers or verifiers into a message for the user."""

_PYTHONS_OWN = (AssertionError, AttributeError, LookupError, StopIteration, TypeError)
_PYTHONS_WORDS = ("values to unpack", "zip()", "object at 0x", "<class '")


def message_of(error: Exception, otherwise: str | None = None) -> str:
    """Return the message of `error`, or a general one if that would mean nothing to the user.

    On some malformed ops, xDSL fails with an internal Python error such as an `IndexError`.
    """
    message = str(error).strip()
    is_pythons = isinstance(error, _PYTHONS_OWN) or any(x in message for x in _PYTHONS_WORDS)
    if message and not is_pythons:
        return message
    return otherwise or "an operand, a type or an attribute is missing, or is of the wrong kind"
