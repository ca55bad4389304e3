"""The custom form of each op of arith, math, index and memref, in the notation of `forms.py`.

`arith.constant` and `memref.global` are read in `others.py`.
"""

_ARITH = {
    "addf divf maximumf maxnumf minimumf minnumf mulf remf subf": "%T , %T fastmath? {} : T => T",
    "addi muli shli subi": "%T , %T overflow? {} : T => T",
    "andi ori xori maxsi maxui minsi minui": "%T , %T {} : T => T",
    "ceildivsi ceildivui floordivsi remsi remui": "%T , %T {} : T => T",
    "divsi divui shrsi shrui": "%T , %T exact? {} : T => T",
    "addui_extended": "%T , %T {} : T , U => T U",
    "mulsi_extended mului_extended": "%T , %T {} : T => T T",
    "negf": "%T fastmath? {} : T => T",
    "cmpi": "predicate=cmpi , %T , %T {} : T => b",
    "cmpf": "predicate=cmpf , %T , %T fastmath? {} : T => b",
    "select": "%U , %T , %T {} : select-types => T",
    "bitcast extsi extui fptosi fptoui sitofp uitofp": "%T {} : T to U => U",
    "index_cast index_castui": "%T {} : T to U => U",
    "trunci": "%T overflow? {} : T to U => U",
    "extf": "%T fastmath? {} : T to U => U",
    "truncf": "%T rounding? fastmath? {} : T to U => U",
    "scaling_extf": "%T , %S fastmath? {} : T , S to U => U",
    "scaling_truncf": "%T , %S rounding? fastmath? {} : T , S to U => U",
}
_MATH = {
    """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor
    log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc
    """: "%T fastmath? {} : T => T",
    "absi ctlz ctpop cttz": "%T {} : T => T",
    "atan2 copysign powf": "%T , %T fastmath? {} : T => T",
    "ipowi": "%T , %T {} : T => T",
    "fpowi": "%T , %U fastmath? {} : T , U => T",
    "fma": "%T , %T , %T fastmath? {} : T => T",
    "clampf": "%T to [ %T , %T ] fastmath? {} : T => T",
    "isfinite isinf isnan isnormal": "%T fastmath? {} : T => b",
    "sincos": "%T fastmath? {} : T => T T",
}
_INDEX = {
    "add and maxs maxu mins minu mul or shl shrs shru sub xor": "%i , %i {} => i",
    "ceildivs ceildivu divs divu floordivs rems remu": "%i , %i {} => i",
    "casts castu": "%T {} : T to U => U",
    "cmp": "pred=index-cmp ( %i , %i ) {} => b",
    "constant": "{} value=index => i",
    "bool.constant": "{} value=bool => b",
    "sizeof": "{} => i",
}
_MEMREF = {
    "load": "%M [%i] {} : M => e",
    "store": "%e , %M [%i] {} : M",
    "alloc alloca": "(%i) [%i]? {} : M => M",
    "realloc": "%M (%i)? {} : M to U => U",
    "dealloc": "%M {} : M",
    "alloca_scope": "arrow-types scope {}",
    "alloca_scope.return": "{} values",
    "copy": "%M , %U {} : M to U",
    "get_global": "name=attribute : M {} => M",
    # xDSL has the attributes after the operands, and MLIR before them.
    "dim": "{} %M , %i {} : M => i",
    "rank": "%M {} : M => i",
    "assume_alignment": "%M , alignment=i32 {} : M => M",
    "distinct_objects": "distinct-values",
    "cast memory_space_cast": "%M {} : M to U => U",
    "view": "%M [ %i ] [%i] {} : M to U => U",
    "subview": """%M static_offsets=mixed static_sizes=mixed static_strides=mixed
        {} : M to U => U""",
    "reinterpret_cast": """%M to offset : static_offsets=mixed , sizes : static_sizes=mixed ,
        strides : static_strides=mixed {} : M to U => U""",
    "collapse_shape": "%M reassociation=attribute {} : M into U => U",
    "expand_shape": """%M reassociation=attribute output_shape static_output_shape=mixed
        {} : M into U => U""",
    "reshape": "%M ( %S ) {} : ( M , S ) -> U => U",
    "transpose": "%M permutation=map {} : M to U => U",
    "extract_aligned_pointer_as_index extract_strided_metadata": "%M : M -> result-types {}",
    "atomic_rmw": "kind=atomic %T , %M [%i] {} : ( T , M ) -> U => U",
    "generic_atomic_rmw": "%M [%i] : M region {} => e",
    "atomic_yield": "%T {} : T",
    "prefetch": """%M [%i] , isWrite=access , locality < localityHint=i32 > ,
        isDataCache=cache {} : M""",
    "dma_start": "%M [%i] , %U [%i] , %i , %S [%i] more-indices {} : M , U , S",
    "dma_wait": "%M [%i] , %i {} : M",
}
# xDSL's forms of these take no memref that has a layout or a memory space.
_BUFFERIZATION = {
    "to_tensor": "%M restrict? writable? {} : M to T => T",
    "to_buffer": "%T read_only? {} : {} T to M => M",
}
_DIALECTS = {
    "arith": _ARITH,
    "math": _MATH,
    "index": _INDEX,
    "memref": _MEMREF,
    "bufferization": _BUFFERIZATION,
}
FORMS = {
    f"{dialect}.{name}": form
    for dialect, forms in _DIALECTS.items()
    for names, form in forms.items()
    for name in names.split()
}
