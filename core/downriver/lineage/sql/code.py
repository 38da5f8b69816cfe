"""Reduces SQL to a form that changes only when its logic does, to detect code changes."""

import re

# sqlglot's tokenizer would do, but this runs for every event and must be far quicker.
# The look ahead lets it pass over most characters without trying each branch.
_PIECES = re.compile(
    r"""(?=["`'/\dgo-])
      (?: (?P<kept> "[^"]*" | `[^`]*` | \b(?:group|order)\s+by\s+\d+(?:,\s?\d+)* )
        | (?P<comment> --[^\n]* | /\*.*?(?:\*/|\Z) )
        | '[^'\\]*+(?>(?:(?:\\.|'')[^'\\]*+)*)' | '(?P<unclosed> .* )
        | \b\d+(?:\.\d+)?\b )""",
    re.DOTALL | re.VERBOSE,
)
_PIECES_IN_ANY_CASE = re.compile(_PIECES.pattern, _PIECES.flags | re.IGNORECASE)
_SPACE_BESIDE_A_SIGN = re.compile(r" (?:(?=\W)|(?<=\W ))")
_LIST_OF_LITERALS = re.compile(r"\?(?:,\?)+")

# The strings that hold a name, a URL or more SQL, and so decide a statement's lineage.
_MAY_NAME = (
    *("://", "identifier", "table(", "table (", "table_changes", "exec", "unload", "search_path"),
    *("pivot", "prepare", "function", "procedure", "schema '", "as '", "do '", "/*!"),
)
_NAMING = re.compile(
    r"""(?P<name> /\*!\d{5}.*?(?:\*/|\Z)
                | \b(?:identifier|table|table_changes|query_table)\s*+\(\s*+'[^']*'
                | \b(?:sp_rename|search_path|set\s++schema)\b[^;\n]{0,1000}
                | \bfor\s++\S++\s++in\s*+\([^()]{0,10000}\) )
      | \b(?:as|do|exec|execute|immediate|sp_executesql|unload|prepare\s++\w+\s++from)\s*+\(?\s*+n?
        (?: '{3}(?P<long>.*?)(?:'{3}|\Z) | '(?P<sql>(?>(?:[^'\\]++|\\.|'')*)) )
      | ['`](?P<url> \w+://[^'`]* )""",
    re.I | re.S | re.X,
)
# A folder or file that is named for a day or a run, or by a wildcard, and all below it.
_CHANGING_PART = re.compile(r"(?<=[^/])/[^/]*(?:\d{4}|[*?{]).*", re.S)


def mask_literals(sql: str) -> str:
    """Returns the SQL without its literals, comments, spacing and letter case."""
    masked = _PIECES.sub(_masked, sql.lower())
    compact = _SPACE_BESIDE_A_SIGN.sub("", " ".join(masked.split()))
    return _LIST_OF_LITERALS.sub("?", compact)


def literal_spans(sql: str) -> list[tuple[int, int]]:
    """Returns where each literal that `mask_literals` hides begins and ends. A list is one."""
    spans: list[tuple[int, int]] = []
    for piece in _PIECES_IN_ANY_CASE.finditer(sql):
        if piece["kept"] or piece["comment"]:
            continue
        start, end = piece.span()
        if spans and sql[spans[-1][1] : start].strip() == ",":
            start, _ = spans.pop()
        spans.append((start, end))
    return spans


def naming_literals(sql: str) -> list[str]:
    """Returns those literals of the SQL on which its lineage depends, as in `IDENTIFIER('t')`."""
    # This runs for every event, and these searches cost far less than the regular expression.
    if ("'" not in sql and "`" not in sql) or not any(map(sql.lower().__contains__, _MAY_NAME)):
        return []
    found = []
    for each in _NAMING.finditer(sql):
        inner = each["long"] or (each["sql"] or "").replace("''", "'").replace("\\'", "'")
        found += [each["name"] or mask_literals(inner) or stable_url(each["url"] or "")]
        found += naming_literals(inner)
    return found


def stable_url(url: str) -> str:
    """Returns the part of a URL that is the same in every run of a job."""
    return _CHANGING_PART.sub("", url).rstrip("/")


def _masked(piece: re.Match[str]) -> str:
    if (rest := piece["unclosed"]) is not None:
        # The later quotes are removed, or each of them would search to the end again.
        return "'" + _PIECES.sub(_masked, rest.replace("'", " "))
    return piece["kept"] or (" " if piece["comment"] else "?")
