"""From a ban on a module, a package or a folder to `forbid-import`."""

import posixpath
import re

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.bans import Ban
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.languages import JS, Language
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import Place
from flightrules.authoring.suggestions.statement import SPAN

_JS_NAME, _JS_IMPORT = r"(?:@[\w-]*/|node:|~/)?[a-z][\w-]*(?:/[\w.-]+)*", 'import thing from "%s";'
_FORMS = {
    "typescript": (_JS_NAME, _JS_IMPORT),
    "javascript": (_JS_NAME, _JS_IMPORT),
    "python": (r"[a-z_]\w*(?:\.\w+)*", "import %s"),
    "go": (r"(?:[a-z][\w.-]*(?:/[\w.-]+)+|log|unsafe|reflect)", 'import "%s"'),
    "rust": (r"[a-z_]\w*(?:::\w+)*", "use %s::Thing;"),
    "java": (r"lombok|[a-z]+(?:\.\w+)+", "import %s.Thing;"),
}
"""How a module's name looks in each language, and how to import it."""

_WELL_KNOWN = {
    **dict.fromkeys(("lodash", "moment", "axios", "jquery", "underscore", "styled-components", "enzyme"), JS),
    **dict.fromkeys(("node-fetch", "dayjs", "dotenv", "express", "next/router", "react-router-dom"), JS),
    **dict.fromkeys(
        ("requests", "pickle", "os.path", "pytz", "unittest.mock", "argparse", "urllib", "aiohttp"), ("python",)
    ),
    **dict.fromkeys(("io/ioutil", "math/rand", "encoding/json", "github.com/pkg/errors"), ("go",)),
    **dict.fromkeys(("anyhow", "lazy_static", "once_cell", "chrono"), ("rust",)),
}
_WELL_KNOWN["lombok"] = ("java",)
_SPOKEN_NAMES = {"moment.js": "moment", "ioutil": "io/ioutil", "pkg/errors": "github.com/pkg/errors"}
_SHAPES = [
    (re.compile(r"@[\w-]+/[\w./-]+|node:\w+"), JS),
    (re.compile(r"[a-z][\w.-]*\.(?:com|org|io|in)/[\w./-]+"), ("go",)),
    (re.compile(r"(?:java|javax|org|com)\.[a-z]\w*(?:\.\w+)*"), ("java",)),
]
_THING = re.compile(
    rf"(?:from )?(?:the )?(?:deprecated |legacy |old |standard )?({SPAN}|[@a-z./-]{{1,60}})"
    r"( package| library| module| crate)?",
    re.IGNORECASE,
)


def import_candidate(ban: Ban, scope: Entries, context: Context) -> Candidate | None:
    modules, languages = [], set(_FORMS)
    for thing in ban.things:
        found = _THING.fullmatch(thing)
        if not found:
            return None
        spans = context.statement.code_in(found[1])
        name = spans[0].strip("\"'").removesuffix("/*").removesuffix(".*") if spans else found[1].lower()
        name = _SPOKEN_NAMES.get(name, name)
        known = _WELL_KNOWN.get(name) or next((names for shape, names in _SHAPES if shape.fullmatch(name)), None)
        if not known and not (spans and (ban.is_of_imports or found[2])):
            return None
        modules.append(name)
        languages &= set(known or _FORMS)
    for language in context.layout.main_languages(scope):
        if language.name in languages and (candidate := _candidate(modules, language, scope, context)):
            added = {"files": "added"} if Place("added") in ban.places else {}
            return candidate._replace(fields={**candidate.fields, **added}, why=context.quoting(ban.clause))
    return None


def _candidate(modules: list[str], language: Language, scope: Entries, context: Context) -> Candidate | None:
    layout, (shape, line) = context.layout, _FORMS[language.name]
    path, entries, bad = layout.example_path(scope, language), [], []
    for name in modules:
        # An entry covers all below it, so "import `a/b`, not `a`" cannot be said.
        if any(span.startswith((f"{name}/", f"{name}.", f"{name}::")) for span in context.statement.spans):
            return None
        is_a_name = name in _WELL_KNOWN or ("/" not in name and language.name not in (*JS, "go"))
        place = None if is_a_name else layout.resolve(name, context.scope)
        if place and (example := _import_of_path(place, path, language, context)):
            entries.append(place)
            bad.append(example)
        elif not place and re.fullmatch(shape, name) and (is_a_name or not layout.named(name)):
            entries.append(name)
            bad.append(Example({path: language.head + line % name}))
        else:
            return None
    good = Example({path: language.remark(f"Not this: {line % modules[0]}")})
    return Candidate(context.scoped({"checker": "forbid-import", "modules": entries}, scope), bad, [good])


def _import_of_path(place: str, importer: str, language: Language, context: Context) -> Example | None:
    targets = context.layout.languages((place,)).get(language)
    if not targets or "*" in place or importer.startswith(f"{place}/"):
        return None
    stem, files = targets[0].rpartition(".")[0], {targets[0]: language.remark("Imported.")}
    if language.name in JS:
        name = "./" + posixpath.relpath(f"/{stem}", f"/{posixpath.dirname(importer)}")
    elif language.name == "go":
        name = f"example.com/app/{posixpath.dirname(stem)}"
        files["go.mod"] = "module example.com/app"
    elif language.name == "python":
        name = stem.rpartition("src/")[2].removesuffix("/__init__").replace("/", ".")
    else:
        return None
    return Example({**files, importer: language.head + _FORMS[language.name][1] % name}, files)
