"""Doing the work on a sentence once, although it depends a little on the lexicon and on other sentences."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar, cast

Source = TypeVar("Source")
Result = TypeVar("Result")


class Memo(Generic[Source, Result]):
    """Remembers the results of a function that learns all it needs by calling the methods of a source.

    It keeps a decision tree of those calls. Another source that answers them alike gets the same result, and
    sees the same calls, without the work between them.

    >>> memo = Memo(lambda text: print("working") or text.count("a"))
    >>> memo("banana"), memo("papaya")
    working
    (3, 3)
    """

    def __init__(self, compute: Callable[[Source], Result]) -> None:
        self._compute = compute
        # By the last answer: the next method, its arguments and the next such table; or else the result.
        self._tree: dict[Hashable, tuple[str, Any, dict[Hashable, Any]]] = {}

    def __call__(self, source: Source) -> Result:
        branches, answer = self._tree, None
        while node := branches.get(answer):
            method, arguments, branches = node
            if not method:
                return cast(Result, arguments)
            answer = getattr(source, method)(*arguments)
        recorder = _Recorder(source)
        result = self._compute(cast(Source, recorder))
        branches, answer = self._tree, None
        for (method, arguments), next_answer in recorder.answers.items():
            branches, answer = branches.setdefault(answer, (method, arguments, {}))[2], next_answer
        branches[answer] = ("", result, {})
        return result


class _Recorder:
    def __init__(self, source: object) -> None:
        self.source, self.answers = source, dict[tuple[str, tuple[Hashable, ...]], Hashable]()

    def __getattr__(self, name: str) -> Callable[..., Hashable]:
        method, answers = getattr(self.source, name), self.answers

        def call(*arguments: Hashable) -> Hashable:
            return answers.setdefault((name, arguments), method(*arguments))

        setattr(self, name, call)
        return call
