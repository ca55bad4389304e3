"""`factor-from` takes each loop's factor from an attribute."""

import pytest
from loopxform.passes.unroll import UnrollLoop
from xdsl.pattern_rewriter import PatternRewriteWalker

from harness.ir import apply, checked, count, read
from loopxform import transforms
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loop


def nest(outer="", inner="", size=26):
    return f"""func.func @f(%m: memref<?x?xf32>, %x: f32, %n: index) {{
      affine.for %i = 0 to {size} {{
        affine.for %j = 0 to {size} {{
          %y = affine.load %m[%i, %j] : memref<?x?xf32>
          %z = arith.addf %x, %y : f32
          affine.store %z, %m[%i, %j] : memref<?x?xf32>
        }} {inner and f"{{by = {inner}}}"}
      }} {outer and f"{{by = {outer}}}"}
      func.return
    }}"""


def after(text, pipeline):
    return print_module(checked(read(text), pipeline))


@pytest.mark.parametrize(
    ("name", "outer", "inner", "plain"),
    [
        ("unroll", "", "4", "unroll{factor=4}"),
        ("unroll", "2 : index", "", "unroll{factor=2 loop=i}"),
        ("unroll", "2", "3 : i32", "unroll{factor=2 loop=i},unroll{factor=3 loop=j}"),
        ("unroll-and-jam", "3", "", "unroll-and-jam{factor=3}"),
        ("tile", "4", "8", "tile{sizes=4,8}"),
        ("tile", "4", "", "tile{sizes=4}"),
        ("tile", "", "8", "tile{sizes=1,8}"),
        ("tile", "1", "8", "tile{sizes=1,8}"),
    ],
)
def test_an_attribute_acts_as_the_option_does_and_only_once(name, outer, inner, plain):
    once = f"{name}{{factor-from=by}}"
    assert after(nest(outer, inner), f"{once},{once}") == after(nest(), plain) != after(nest(), "")


@pytest.mark.parametrize(
    ("function", "option"), [("unroll", "factor"), ("unroll_and_jam", "factor"), ("tile", "sizes")]
)
def test_a_function_takes_the_factor_from_an_attribute(function, option):
    annotated, plain, transform = read(nest("3")), read(nest()), getattr(transforms, function)
    with pytest.raises(Refused, match="it has no attribute 'by'"):
        transform(find_loop(plain, "i"), factor_from="by")
    with pytest.raises(ValueError, match=f"give option '{option}' or 'factor-from', not both"):
        transform(find_loop(annotated, "i"), factor_from="by", **{option: 2})
    transform(find_loop(annotated, "i"), factor_from="by")
    transform(find_loop(plain, "i"), **{option: 3})
    assert print_module(annotated) == print_module(plain)


def test_a_pattern_takes_the_factors_in_the_walker_of_a_user():
    PatternRewriteWalker(UnrollLoop(factor_from="by")).rewrite_module(module := read(nest(2, 3)))
    assert print_module(module) == after(nest(2, 3), "unroll{factor-from=by}")


def test_a_loop_that_is_not_transformed_keeps_its_attribute():
    assert after(nest(1, 1), "unroll{factor-from=by}") == after(nest(1, 1), "")
    assert after(nest(2, 4, 8), "unroll{factor-from=by loop=j}").count("{by = 2 : i64}") == 1


def test_the_size_limit_counts_each_loop_with_its_own_factor():
    module = apply(read(nest(200, 1, 200)), "unroll{factor-from=by}")
    assert count(module, "affine.store") == 200
    text = nest(2, 40_000, 40_000)
    assert "{by = 2 : i64}" in print_module(apply(read(text), "unroll{factor-from=by loop=i,j}"))


@pytest.mark.parametrize("value", ["0", "-2", "true", "2.0", '"4"', "[4]", "unit"])
@pytest.mark.parametrize("name", ["unroll", "unroll-and-jam", "tile"])
def test_a_bad_value_is_an_error_that_names_the_loop_and_changes_nothing(name, value):
    module = read(nest(2, value))
    with pytest.raises(ValueError, match=r"@f: affine.for #2 \(%j\): the attribute 'by' must be a"):
        apply(module, f"{name}{{factor-from=by}}")
    assert print_module(module) == after(nest(2, value), "")
