import pytest
from loopxform.passes.coalesce import CoalescePass

from harness.ir import transform
from loopxform.transforms.unswitch import Unswitch


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("coalesce{depth=0}", "'depth' must be a positive integer, but got 0"),
        ("coalesce{depth=-1}", "'depth' must be a positive integer, but got -1"),
        ("coalesce{depth=true}", "'depth' must be a positive integer, but got true"),
        ("coalesce{depth=two}", "'depth' must be a positive integer, but got 'two'"),
        ("coalesce{remarks}", "'remarks' must be true or false, but got no value"),
        (
            "coalesce{loop=i,0}",
            "'loop' must be a name or a positive integer, or several.*got 'i',0",
        ),
        ("coalesce{function}", "'function' must be a name, or several.*but got no value"),
        ("coalesce{tag=a,b}", "'tag' must be a name, but got 'a','b'"),
        ("coalesce{dept=2}", "no option 'dept'; it has attributes, .*depth, "),
        (
            "for-to-while{overflow=wrap}",
            "'overflow' must be one of auto, exact, undefined, but got 'wrap'",
        ),
    ],
)
def test_a_bad_option_is_named(pipeline, message):
    with pytest.raises(ValueError, match=message):
        transform("builtin.module {}", pipeline)


def test_options_are_checked_in_python_too():
    with pytest.raises(ValueError, match="'depth' must be a positive integer"):
        CoalescePass(depth=0)


def test_an_option_error_names_no_class():
    with pytest.raises(ValueError, match=r"^option 'max-ops' must be a positive integer"):
        Unswitch(max_ops=0)
