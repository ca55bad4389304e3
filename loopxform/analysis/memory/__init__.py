"""What each op reads and writes, and which of those accesses may overlap. See `docs/memory.md`."""
