"""Makes rendered text a tidy shader: adds the library functions that it calls, and drops what nothing calls."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from .templates import FOLDER

_DECLARED = re.compile(r"^(?:fn|struct|const|alias) (\w+)", re.MULTILINE)
_VARIABLE = re.compile(r"\bvar<[\w, ]+> (\w+)")
_COMMENT = re.compile(r"//.*")
_WORD = re.compile(r"(?<![.\w])[A-Za-z_]\w*")


def _declarations(source: str) -> Iterator[str]:
    """Each top-level declaration with the comment above it, indented by its brackets."""
    lines: list[str] = []
    depth = 0
    for line in filter(None, map(str.strip, source.splitlines())):
        code = line.partition("//")[0].rstrip()
        lines.append("  " * (depth - code.startswith(("}", ")"))) + line)
        depth += code.count("{") + code.count("(") - code.count("}") - code.count(")")
        if depth == 0 and code.endswith((";", "}")):
            yield "\n".join(lines)
            lines = []
    if lines and depth:
        yield "\n".join(lines)  # unbalanced: let the shader compiler say where


@cache
def _library() -> dict[str, str]:
    texts = (text for path in sorted(FOLDER.glob("library/*.wgsl")) for text in _declarations(path.read_text("utf-8")))
    return {found[1]: text for text in texts if (found := _DECLARED.search(text))}


@lru_cache(maxsize=1024)
def has_loop(code: str) -> bool:
    """Whether WGSL loops, or calls a library function that does, as 64-bit division does."""
    words = set(_WORD.findall(_COMMENT.sub("", code)))
    called = filter(None, map(_library().get, words))
    return bool(words & {"for", "while", "loop"}) or any(
        has_loop(_COMMENT.sub("", it).partition("{")[2]) for it in called
    )


@lru_cache(maxsize=1024)
def link(source: str) -> str:
    own = [(found[1] if (found := _DECLARED.search(text)) else None, text) for text in _declarations(source)]
    taken = set(_VARIABLE.findall(source))  # a tensor may have the name of a function that this shader does not call
    available = {name: text for name, text in _library().items() if name not in taken}
    available |= {name: text for name, text in own if name}
    needed: dict[str, None] = {"main": None}
    unread = [text for name, text in own if name in (None, "main")]
    while unread:
        for word in _WORD.findall(_COMMENT.sub("", unread.pop())):
            if word in available and word not in needed:
                needed[word] = None
                unread.append(available[word])
    declared = {name for name, _ in own}
    kept = [text for name, text in own if name is None or name in needed]
    return "\n\n".join([*kept, *(available[name] for name in needed if name not in declared)]) + "\n"
