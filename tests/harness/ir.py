"""Parsing, transforming and printing in memory."""

import os
from dataclasses import replace
from io import StringIO
from pathlib import Path

from xdsl.context import Context
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.printer import Printer
from xdsl.universe import Universe

from loopxform.syntax import parse_module
from loopxform.verifier import verify

ROOT = Path(__file__).resolve().parents[2]
# How many programs a longer search was asked to try; 0 in a default run.
SEARCH = int(os.environ.get("LOOPXFORM_EXAMPLES") or 0)
MULTIVERSE = Universe.get_multiverse()


def context():
    """Do what `full_context` does, without searching the installed packages each time."""
    ctx = Context(allow_unregistered=True)
    for name, dialect in MULTIVERSE.all_dialects.items():
        ctx.register_dialect(name, dialect)
    return ctx


def parse(text):
    return Parser(context(), text).parse_module()


def show(module, **options):
    stream = StringIO()
    Printer(stream, **options).print_op(module)
    return stream.getvalue()


def read(text):
    """Parse with our own parser. `parse` uses xDSL's."""
    return parse_module(context(), text)


def apply_unverified(module, pipeline):
    PassPipeline.parse_spec(MULTIVERSE.all_passes, pipeline).apply(context(), module)
    return module


def apply(module, pipeline):
    verify(apply_unverified(module, pipeline))
    return module


def checked(module, pipeline):
    """Do what `apply` does, with `verify-each` on every pass."""
    for each in PassPipeline.parse_spec(MULTIVERSE.all_passes, pipeline).passes:
        replace(each, verify_each=True).apply(context(), module)
    return module


def transform(text, pipeline):
    return show(apply(parse(text), pipeline))


def count(module, *names):
    return sum(op.name in names for op in module.walk())
