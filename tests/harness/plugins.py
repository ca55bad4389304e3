"""Finds the installed xDSL plugins once in a process, rather than several times in each command."""

from xdsl.universe import Universe


def search_only_once():
    """A test that installs a plugin must therefore start a new interpreter."""
    found = Universe.get_multiverse()
    Universe.get_multiverse = staticmethod(lambda: found)
