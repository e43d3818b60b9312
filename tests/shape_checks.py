"""The type checker that jaxtyping's import hook applies during the tests: it checks arrays and nothing else.

Random keys and other arguments stay unchecked: tests pass wrong ones on purpose, and expect our own message.
"""

import typing

import jaxtyping
from beartype import beartype


def check_arrays(function):
    hints = function.__annotations__
    function.__annotations__ = {
        name: hint for name, hint in hints.items() if name != "key" and mentions_an_array(hint)
    }
    return beartype(function)


def mentions_an_array(hint):
    is_array = isinstance(hint, type) and issubclass(hint, jaxtyping.AbstractArray)
    return is_array or any(map(mentions_an_array, typing.get_args(hint)))
