"""Seeded programs that break a rule, and the ways that a formatter could write them."""

from hypothesis import strategies as st

CALLS = ("load", "send", "record", "eval", "eval", "store")


@st.composite
def functions(draw, least=2):
    """Each is a name and its statements. A statement is what it assigns to, calls and passes."""
    listed = []
    for number in range(draw(st.integers(least, 5))):
        calls = [*draw(st.lists(st.sampled_from(CALLS), max_size=3)), "eval"]
        # Names repeat from function to function, so that only its neighbours tell a statement from another.
        body = [
            (f"v{n}", call, draw(st.sampled_from([["a"], ["a", "'text'"], ["b.c", "1"]])))
            for n, call in enumerate(calls)
        ]
        listed.append((f"function_{number}", draw(st.permutations(body))))
    return listed


styles = st.fixed_dictionaries(
    {
        "indent": st.sampled_from(["  ", "    ", "\t"]),
        "quote": st.sampled_from("'\""),
        "end": st.sampled_from(["", ";"]),
        "wrap": st.sampled_from(["none", "arguments", "each", "parentheses", "joined"]),
        "newline": st.sampled_from(["\n", "\r\n"]),
        "gap": st.integers(0, 2),
    }
)
PLAIN = {"indent": "  ", "quote": "'", "end": "", "wrap": "none", "newline": "\n", "gap": 1}


def _statement(target, call, arguments, style):
    indent, words = style["indent"], [word.replace("'", style["quote"]) for word in arguments]
    forms = {
        "arguments": f"{call}(\n{indent * 2}{', '.join(words)}\n{indent})",
        "each": f"{call}(\n" + "".join(f"{indent * 2}{word},\n" for word in words) + f"{indent})",
        "parentheses": f"(\n{indent * 2}{call}( {' , '.join(words)} )\n{indent})",
    }
    return f"{indent}{target} = " + forms.get(style["wrap"], f"{call}({', '.join(words)})")


def written(listed, style=PLAIN):
    between = ";" if style["wrap"] == "joined" else style["end"] + "\n"
    texts = [
        f"function {name}(a, b) {{\n{between.join(_statement(*one, style) for one in body)}\n  return {name}\n}}\n"
        for name, body in listed
    ]
    return ("\n" * style["gap"]).join(texts).replace("\n", style["newline"])
