"""Finds a use that its definition does not dominate.

xDSL's `DominanceInfo` keeps a set of blocks per block, which is quadratic in lowered code.
"""

from collections.abc import Iterator

from xdsl.ir import Block, Operation, Region, SSAValue

from ..ir.mlir_traits import is_isolated
from ..models import edges_of

_ORDERED_DIALECTS = ("func.", "scf.", "affine.", "llvm.", "linalg.", "memref.", "tensor.")


def first_undominated_use(root: Operation) -> tuple[Operation, int] | None:
    visible: set[SSAValue] = set()
    return next((use for region in root.regions for use in _faults(region, visible)), None)


def _faults(region: Region, visible: set[SSAValue]) -> Iterator[tuple[Operation, int]]:
    entry, owner = region.first_block, region.parent
    if entry is None or owner is None:
        return
    # A region with one block in any other op may be a graph region, like that of a module.
    ordered = entry.next_block or owner.name.startswith(_ORDERED_DIALECTS) or edges_of(owner)
    children = _dominator_tree(entry) if ordered else {}
    stack = [(entry, False)] if ordered else []
    while stack:
        block, leaving = stack.pop()
        if leaving:
            visible.difference_update(_defined(block))
        else:
            yield from _block_faults(block, visible)
            stack += [(block, True), *((child, False) for child in children[block])]
    # Order does not matter in a graph region, nor in a block that is never reached.
    if unordered := [block for block in region.blocks if block not in children]:
        defined = [value for block in region.blocks for value in _defined(block)]
        visible.update(defined)
        for block in unordered:
            yield from _block_faults(block, visible)
        visible.difference_update(defined)


def _block_faults(block: Block, visible: set[SSAValue]) -> Iterator[tuple[Operation, int]]:
    visible.update(block.args)
    for op in block.ops:
        yield from ((op, n) for n, operand in enumerate(op.operands) if operand not in visible)
        for region in op.regions:
            yield from _faults(region, set() if is_isolated(op) else visible)
        visible.update(op.results)


def _defined(block: Block) -> list[SSAValue]:
    return [*block.args, *(result for op in block.ops for result in op.results)]


def _successors(block: Block) -> list[Block]:
    targets = block.last_op.successors if block.last_op else ()
    return [target for target in targets if target.parent is block.parent]


def _dominator_tree(entry: Block) -> dict[Block, list[Block]]:
    """Return each reachable block's children, by the algorithm of Cooper, Harvey and Kennedy."""
    post_order: dict[Block, int] = {}
    predecessors: dict[Block, list[Block]] = {entry: []}
    stack = [(entry, iter(_successors(entry)))]
    while stack:
        block, remaining = stack[-1]
        if (successor := next(remaining, None)) is None:
            post_order[stack.pop()[0]] = len(post_order)
        elif successor in predecessors:
            predecessors[successor].append(block)
        else:
            predecessors[successor] = [block]
            stack.append((successor, iter(_successors(successor))))

    parents = {entry: entry}
    others = list(post_order)[-2::-1]
    changed = True
    while changed:
        changed = False
        for block in others:
            common, *rest = (source for source in predecessors[block] if source in parents)
            for other in rest:
                while common is not other:
                    if post_order[common] < post_order[other]:
                        common = parents[common]
                    else:
                        other = parents[other]
            changed |= parents.get(block) is not common
            parents[block] = common
    children: dict[Block, list[Block]] = {block: [] for block in post_order}
    for block in others:
        children[parents[block]].append(block)
    return children
