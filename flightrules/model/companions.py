"""A `require-companion` pattern: where a file's companion may be, and which files are companions."""

import posixpath
import re

from flightrules.model.glob import Glob, exactly, expand_braces
from flightrules.model.scope import Scope, normalise_entries
from flightrules.model.text import UNSAFE
from flightrules.model.tree import at_and_above

# These stand for the placeholders while braces are expanded. A pattern cannot hold them.
_DIR, _STEM, _NAME, _BASE, _SUBDIR, _ABOVE = "\1", "\2", "\3", "\4", "\5", "\6"
_FOLDERS = {"{dir}": _DIR, "{subdir}": _SUBDIR, "{above}": _ABOVE}
_PLACEHOLDERS = {**_FOLDERS, "{stem}": _STEM, "{name}": _NAME, "{base}": _BASE}
_ANY_FOLDER = re.compile(rf"{_DIR}(?:/\.\.(?=/))*|[{_SUBDIR}{_ABOVE}]")
# In a regular expression, braces are no placeholder when quoted, escaped or in a class, or as in `\p{Greek}`.
_LITERAL_OR_PLACEHOLDER = re.compile(
    r"\\Q.*?(?:\\E|$)|\\[pPx]\{\^?\w+\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]"
    r"|(?P<word>\{[A-Za-z]+\})(?P<slash>/?)"
)
_REPEAT = re.compile(r"[?*+]|\{\d")


class Companions:
    def __init__(self, pattern: str, when_paths: tuple[str, ...] = ()) -> None:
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
        for word, mark in _FOLDERS.items():
            if any(re.search(f"[^/]{mark}", template) for template in self._templates):
                raise ValueError(f"`{word}` must stand at the start, or after a /")
        self._shapes = [exactly(_shape(template)) for template in self._templates]
        self._scope_globs = list(Scope(when_paths).added)

    def of(self, path: str) -> list[Glob]:
        """A file that matches any of these will do. The path's own characters are never wildcards."""
        values, globs = self._values(path), []
        for template in self._templates:
            for above in at_and_above(values[_DIR]) if _ABOVE in template else [""]:
                filled = template.translate(_as_globs(values | {_ABOVE: above}))
                globs.append(exactly(posixpath.normpath(f"./{filled}")))
        return globs

    def text_for(self, path: str, containing: str) -> str:
        """The regular expression that a file's companion must hold. Raises ValueError."""
        values = self._values(path)

        def filled(atom: re.Match[str]) -> str:
            if not (word := atom["word"]):
                return atom[0]
            if (value := values.get(_PLACEHOLDERS.get(word, ""))) is None:
                usable = ", ".join(name for name, mark in _PLACEHOLDERS.items() if mark in values)
                raise ValueError(f"`{word}` stands for nothing here; use {usable}, or write `\\{{` for a brace")
            # A companion's text is read with U+FFFD for each stray byte, too.
            value = value.encode(errors="surrogateescape").decode(errors="replace")
            literal = re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", value)
            slash = "" if word in _FOLDERS and not value else atom["slash"]
            is_repeated = _REPEAT.match(containing, atom.end())
            return f"(?:{literal}){slash}" if is_repeated else literal + slash

        return _LITERAL_OR_PLACEHOLDER.sub(filled, containing)

    def _values(self, path: str) -> dict[str, str]:
        folder, name = posixpath.split(path)
        # The deepest, so that the order of the entries means nothing.
        root = max((glob.prefix for glob in self._scope_globs if glob.matches(path)), key=len, default="")
        names = {_STEM: posixpath.splitext(name)[0], _NAME: name, _BASE: name.partition(".")[0]}
        return {_DIR: folder, _SUBDIR: folder[len(root) :].lstrip("/"), **names}

    def include(self, path: str) -> bool:
        """Whether a file is named as a companion is, even if the file that it would go with is absent."""
        return any(shape.matches(path) for shape in self._shapes)

    def include_all_of(self, scope: Scope) -> bool:
        """True only if that is plain from the globs, each of which is tried as if it were a path."""
        texts = (glob.prefix + glob.rest + "/**" * glob.below for glob in scope.added)
        return all(self.include(text.replace("**", "*/*/*")) for text in texts)


def _as_globs(values: dict[str, str]) -> dict[int, str]:
    return {ord(mark): re.sub(r"[*?\[\]\\]", r"\\\g<0>", value) for mark, value in values.items()}


def _shape(template: str) -> str:
    """A glob for the companions of all files."""
    anywhere = _ANY_FOLDER.sub(_DIR, template).replace(f"{_DIR}/", "**/").replace(_DIR, f"**/{_STEM}")
    return posixpath.normpath(re.sub(rf"\**[{_STEM}{_NAME}{_BASE}][*{_STEM}{_NAME}{_BASE}]*", "*", anywhere))
