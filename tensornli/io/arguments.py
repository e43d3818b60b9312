"""Turning the failure that a wrong kind of argument causes into an `InputError` that names the argument."""

from __future__ import annotations

import functools
import inspect
import numbers
import os
import types
import typing
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar

from tensornli.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# NumPy's numbers will do where Python's are asked for, and an int where a float is.
_ALSO_GOOD: dict[type, type] = {int: numbers.Integral, float: numbers.Real}


def explains_wrong_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """If a call fails, and an argument is not of its annotated type, that is reported in its place.

    Nothing is checked before the call. So whatever works in place of the annotated type still works,
    and a call that succeeds costs no more.

    >>> @explains_wrong_arguments
    ... def shout(text: str) -> str:
    ...     return text.upper()
    >>> shout(3)
    Traceback (most recent call last):
    tensornli.errors.InputError: shout: `text` must be str, not int
    """

    @functools.wraps(function)
    def explained(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            if complaint := next(_complaints(function, arguments, keywords), None):
                raise InputError(f"{function.__qualname__}: {complaint}") from error
            raise

    return explained


def _complaints(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: Mapping[str, Any]
) -> Iterator[str]:
    signature = inspect.signature(function)
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError:  # Python's own message says which argument is missing or unknown.
        return
    for name, value in given.items():
        parameter = signature.parameters[name]
        if parameter.annotation is parameter.empty or parameter.kind is parameter.VAR_KEYWORD:
            continue
        wanted = _resolve(parameter.annotation, function)
        for each in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
            if not _fits(each, wanted):
                yield f"`{name}` must be {_describe(wanted)}, not {_describe_value(each)}"


def _resolve(annotation: Any, function: Callable[..., Any]) -> Any:
    """Turns an annotation into a type. Modules that do without JAX import jaxtyping's names only for mypy."""
    import jaxtyping

    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    names = inspect.unwrap(function).__globals__
    try:
        return typing.get_type_hints(holder, names, {"Float": jaxtyping.Float})["it"]
    except NameError:
        return Any


def _fits(value: Any, wanted: Any) -> bool:
    kind, parts = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if kind in (typing.Union, types.UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Any or not isinstance(kind, type):
        return True
    if typing.is_typeddict(kind):
        return isinstance(value, Mapping) and not kind.__annotations__.keys().isdisjoint(value)
    if not isinstance(value, _ALSO_GOOD.get(kind, kind)):
        return False
    if isinstance(value, Mapping) and len(parts) == 2:
        return all(_fits(key, parts[0]) and _fits(each, parts[1]) for key, each in value.items())
    return not (isinstance(value, Collection) and len(parts) == 1) or all(_fits(x, parts[0]) for x in value)


def _describe(wanted: Any) -> str:
    kind, parts = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if kind in (typing.Union, types.UnionType):
        return " or ".join(map(_describe, parts))
    name = "None" if kind is types.NoneType else getattr(kind, "__name__", str(kind))
    return f"{name}[{', '.join(map(_describe, parts))}]" if parts and kind is not os.PathLike else name


def _describe_value(value: Any) -> str:
    if isinstance(value, list | tuple) and value:
        return f"a {type(value).__name__} of {' and '.join(sorted({type(x).__name__ for x in value}))}"
    return "None" if value is None else type(value).__name__
