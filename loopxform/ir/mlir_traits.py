"""The traits that ops have in MLIR 22, for the ops that xDSL lacks or gives other traits.

These traits decide what `mlir-opt` accepts. For what is really safe to move or repeat, see
`effects.py`.
"""

from collections.abc import Iterator

from xdsl.dialects.builtin import ShapedType, UnregisteredOp
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.traits import IsolatedFromAbove, NoMemoryEffect

from .integers import constant_of
from .names import op_name
from .traversal import walk

_DIALECTS = {
    *("acc", "affine", "amdgpu", "amx", "arith", "arm_neon", "arm_sme", "arm_sve", "async"),
    *("bufferization", "builtin", "cf", "complex", "emitc", "func", "gpu", "index", "irdl"),
    *("linalg", "llvm", "math", "memref", "ml_program", "mpi", "nvgpu", "nvvm", "omp", "pdl"),
    *("pdl_interp", "ptr", "quant", "rocdl", "scf", "shape", "shard", "smt", "sparse_tensor"),
    *("spirv", "tensor", "tosa", "transform", "ub", "vector", "wasmssa", "x86vector", "xegpu"),
}
_AFFINE_SCOPES = {
    *("builtin.module", "func.func", "gpu.func", "gpu.launch", "llvm.func", "shape.func"),
    *("shape.function_library", "test.affine_scope", "wasmssa.func", "wasmssa.global"),
}
_ISOLATED = (_AFFINE_SCOPES - {"gpu.launch", "test.affine_scope"}) | {
    *("async.func", "emitc.func", "gpu.all_reduce", "gpu.module", "llvm.mlir.global"),
    *("ml_program.func", "ml_program.subgraph", "omp.declare_reduction", "omp.private"),
    *("omp.target", "pdl_interp.func", "spirv.func", "spirv.module", "transform.named_sequence"),
}
_PURE_EXCEPT: dict[str, set[str]] = {
    "arith": set(),
    "complex": set(),
    "math": set(),
    "cf": {"assert"},
    "index": {"ceildivs", "ceildivu", "divs", "divu", "floordivs", "rems", "remu"},
    "memref": {
        *("alloc", "alloca", "alloca_scope", "atomic_rmw", "copy", "dealloc", "dma_start"),
        *("dma_wait", "generic_atomic_rmw", "global", "load", "prefetch", "realloc", "store"),
    },
    "tensor": {"generate", "parallel_insert_slice"},
    "ub": {"unreachable"},
    "vector": {
        *("compressstore", "expandload", "gather", "load", "mask", "maskedload", "maskedstore"),
        *("print", "scatter", "store"),
    },
}
_PURE_ONLY = {
    "affine": {"apply", "delinearize_index", "linearize_index", "max", "min", "yield"},
    "builtin": {"unrealized_conversion_cast"},
    "func": {"constant", "return"},
    "gpu": {
        *("block_dim", "block_id", "cluster_block_id", "cluster_dim", "cluster_dim_blocks"),
        *("cluster_id", "global_id", "grid_dim", "lane_id", "num_subgroups", "rotate", "shuffle"),
        *("subgroup_id", "subgroup_size", "thread_id"),
    },
    "scf": {"condition", "reduce.return", "yield"},
    "test": {"constant"},
}
_PURE_IF_THEIR_OPS_ARE = ("affine.if", "affine.parallel", "scf.if")
_PURE_ON_TENSORS = ("linalg.", "vector.transfer_")
_INHERENT_ONLY_IN_MLIR = {
    "arith.divsi": ("isExact",),
    "cf.cond_br": ("branch_weights",),
    "memref.load": ("alignment", "nontemporal"),
    "memref.store": ("alignment", "nontemporal"),
    "scf.for": ("unsignedCmp",),
    "vector.load": ("alignment", "nontemporal"),
    "vector.store": ("alignment", "nontemporal"),
}


def inherent_names(op: Operation) -> set[str]:
    """Return the names of the attributes and properties that mean something to `op` itself."""
    names = {*_INHERENT_ONLY_IN_MLIR.get(op.name, ()), *op.properties}
    if isinstance(op, IRDLOperation):
        definition = op.get_irdl_definition()
        names.update(definition.properties, definition.attributes)
    return names


def is_isolated(op: Operation) -> bool:
    return op_name(op) in _ISOLATED or op.has_trait(IsolatedFromAbove, value_if_unregistered=False)


def is_affine_scope(op: Operation) -> bool:
    """Return whether `op` is an affine scope.

    xDSL has no such trait, so an op of a downstream dialect counts if it is isolated from above.
    """
    name = op_name(op)
    if name in _AFFINE_SCOPES or op.parent is None:
        return True
    return name.partition(".")[0] not in _DIALECTS and is_isolated(op)


def is_pure(op: Operation) -> bool:
    if not op.regions:
        return _is_pure_itself(op)
    return _is_pure_itself(op) and all(map(_is_pure_itself, walk(op)))


def is_known_pure(op: Operation) -> bool:
    """Return whether `op` has no regions, is pure in MLIR, and involves no other threads."""
    dialect = op_name(op).partition(".")[0]
    is_listed = dialect in _PURE_EXCEPT or dialect == "affine"
    return is_listed and not op.regions and not op.successors and _is_pure_itself(op)


def _is_pure_itself(op: Operation) -> bool:
    name = op_name(op)
    dialect, _, short_name = name.partition(".")
    if name in _PURE_IF_THEIR_OPS_ARE:
        return True
    if name == "scf.for":
        return constant_of(op.operands[2]) == 1
    if name == "affine.for":
        return str(op.properties.get("step")) == "1 : index"
    if name in ("arith.divsi", "arith.ceildivsi"):
        return constant_of(op.operands[1]) not in (None, 0, -1)
    if name in ("arith.divui", "arith.ceildivui"):
        return constant_of(op.operands[1]) not in (None, 0)
    if name in ("memref.dim", "tensor.dim"):
        shaped, axis = op.operands[0].type, constant_of(op.operands[1])
        return isinstance(shaped, ShapedType) and axis in range(shaped.get_num_dims())
    if name.startswith(_PURE_ON_TENSORS):
        return not any(type.name == "memref" for type in op.operand_types)
    if dialect in _PURE_EXCEPT:
        return short_name not in _PURE_EXCEPT[dialect]
    if dialect in _PURE_ONLY:
        return short_name in _PURE_ONLY[dialect]
    if isinstance(op, UnregisteredOp):
        # Assume that MLIR's other ops are pure, so that a valid program is never rejected.
        return dialect in _DIALECTS
    return op.has_trait(NoMemoryEffect)


def values_in_scope(op: Operation) -> Iterator[SSAValue]:
    """Yield the values that `op` may use from its own block and from the blocks around it.

    The block arguments come first, and within each kind the nearest value does.
    """
    chain = [op]
    while (parent := chain[-1].parent_op()) and not is_isolated(parent):
        chain.append(parent)
    yield from (x for each in chain if each.parent for x in each.parent.args)
    for each in chain:
        while each := each.prev_op:
            yield from each.results
