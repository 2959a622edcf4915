"""What a build has to say, each thing once. Warnings are kept apart from the routine."""

from collections.abc import Callable

Listener = Callable[[str], None] | None


class Notes:
    def __init__(self, say: Listener, warn: Listener) -> None:
        self.every: list[str] = []
        self.warnings: list[str] = []
        self._say = say
        self._warn = warn or say

    def say(self, *texts: str) -> None:
        self._add(texts, self._say)

    def warn(self, *texts: str) -> None:
        self.warnings += self._add(texts, self._warn)

    def _add(self, texts: tuple[str, ...], listener: Listener) -> list[str]:
        new = [text for text in dict.fromkeys(texts) if text not in self.every]
        self.every += new
        if listener:
            for text in new:
                listener(text)
        return new
