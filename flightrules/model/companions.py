"""A `require-companion` pattern: where a file's companion may be, and which files are companions."""

import posixpath
import re

from flightrules.model.glob import Glob, exactly, expand_braces
from flightrules.model.scope import Scope, normalise_entries
from flightrules.model.text import UNSAFE

# These stand for the placeholders while braces are expanded. A pattern cannot hold them.
_DIR, _STEM, _NAME, _BASE = "\1", "\2", "\3", "\4"
_PLACEHOLDERS = {"{dir}": _DIR, "{stem}": _STEM, "{name}": _NAME, "{base}": _BASE}
_DIR_OR_ABOVE = re.compile(rf"{_DIR}(?:/\.\.(?=/))*")


class Companions:
    def __init__(self, pattern: str) -> None:
        """Raises ValueError."""
        if UNSAFE.search(pattern) or pattern.startswith("!"):
            raise ValueError("it must be one glob, with no `!` before it and no control character")
        if pattern.startswith("./"):
            raise ValueError("`./` would be the repository's root; write `{dir}/` for the file's own folder")
        for word in re.findall(r"(?<!\\)\{[^{},]*\}", pattern):
            if word not in _PLACEHOLDERS:
                raise ValueError(f"`{word}` stands for nothing; use {', '.join(_PLACEHOLDERS)}")
        normalise_entries([re.sub(r"\{dir\}(?:/\.\.(?=/))+", "{dir}", pattern)])
        for word, mark in _PLACEHOLDERS.items():
            pattern = pattern.replace(word, mark)
        self._templates = [one if "/" in one else f"**/{one}" for one in expand_braces(pattern)]
        if any(re.search(f"[^/]{_DIR}", template) for template in self._templates):
            raise ValueError("`{dir}` must stand at the start, or after a /")
        self._shapes = [exactly(_shape(template)) for template in self._templates]

    def of(self, path: str) -> list[Glob]:
        """A file that matches any of these will do. The path's own characters are never wildcards."""
        folder, name = posixpath.split(path)
        values = {_DIR: folder, _STEM: posixpath.splitext(name)[0], _NAME: name, _BASE: name.partition(".")[0]}
        literal = {ord(mark): re.sub(r"[*?\[\]\\]", r"\\\g<0>", value) for mark, value in values.items()}
        return [exactly(posixpath.normpath(f"./{one.translate(literal)}")) for one in self._templates]

    def include(self, path: str) -> bool:
        """Whether a file is named as a companion is, even if the file that it would go with is absent."""
        return any(shape.matches(path) for shape in self._shapes)

    def include_all_of(self, scope: Scope) -> bool:
        """True only if that is plain from the globs, each of which is tried as if it were a path."""
        texts = (glob.prefix + glob.rest + "/**" * glob.below for glob in scope.added)
        return all(self.include(text.replace("**", "*/*/*")) for text in texts)


def _shape(template: str) -> str:
    """A glob for the companions of all files."""
    anywhere = _DIR_OR_ABOVE.sub(_DIR, template).replace(f"{_DIR}/", "**/").replace(_DIR, f"**/{_STEM}")
    return posixpath.normpath(re.sub(rf"\**[{_STEM}{_NAME}{_BASE}][*{_STEM}{_NAME}{_BASE}]*", "*", anywhere))
