"""The few pieces of SQL that warehouses spell differently and sqlglot does not translate."""

from functools import cache

import sqlglot

from downriver.errors import DownriverError


class UnsupportedError(DownriverError):
    """This warehouse has no way to say it."""


# In PostgreSQL's spelling, which sqlglot translates for the others.
_PORTABLE = {
    "text": "CAST(_0 AS TEXT)",
    "exact text": "_0",
    "decimal": "CAST(_0 AS DECIMAL(38, 12))",
    "length": "LENGTH(_0)",
    "matches": "_0 ~ _1",
    "remainder": "MOD(_0, _1)",
    "items": "ARRAY_LENGTH(_0, 1)",
    "percentile": "PERCENTILE_DISC(_1) WITHIN GROUP (ORDER BY _0)",
    "digits": "REGEXP_REPLACE(_0, '[^-0-9.,]', '', 'g')",
    "fixed": "CAST(_0 AS DECIMAL(38, 12))",
    "joined": "_0 || '|,' || _1",
    "md5": "MD5(_0)",
    "timestamp text": "TO_CHAR(CAST(_0 AS TIMESTAMP), 'YYYY-MM-DD HH24:MI:SS.US')",
}
_JSON_KEYS = "(SELECT count(*) FROM jsonb_object_keys(to_jsonb({0})))"
_OWN: dict[str, dict[str, str]] = {
    "postgres": {
        "decimal": "CAST({0} AS numeric)",
        # Sorting by bytes is several times faster than by a locale.
        "exact text": '{0} COLLATE "C"',
        "items": "cardinality({0})",
        "json items": (
            "CASE WHEN jsonb_typeof(to_jsonb({0})) = 'array' "
            "THEN jsonb_array_length(to_jsonb({0})) END"
        ),
        "vector items": "vector_dims({0})",
        "distinct items": (
            "CASE WHEN jsonb_typeof(to_jsonb({0})) = 'array' THEN (SELECT count(*) = "
            "count(DISTINCT _item) FROM jsonb_array_elements(to_jsonb({0})) _item) END"
        ),
        "keys": f"CASE WHEN jsonb_typeof(to_jsonb({{0}})) = 'object' THEN {_JSON_KEYS} END",
        "has key": "jsonb_exists(to_jsonb({0}), {1})",
        "from hex": "CAST(CAST('x' || {0} AS bit(48)) AS bigint)",
    },
    "duckdb": {
        "json items": "json_array_length({0})",
        "distinct items": "list_unique({0}) = list_count({0})",
        "keys": "len(json_keys(to_json({0})))",
        "has key": "list_contains(json_keys(to_json({0})), {1})",
        "from hex": "CAST('0x' || {0} AS BIGINT)",
    },
    # MySQL compares text without regard to case unless it is told otherwise.
    "mysql": {
        "exact text": "CAST({0} AS BINARY)",
        "matches": "{0} REGEXP CONCAT('(?-i)', {1})",
        "digits": "REGEXP_REPLACE({0}, '[^-0-9.,]', '')",
        "json items": "JSON_LENGTH({0})",
        "items": "JSON_LENGTH({0})",
        "keys": "JSON_LENGTH({0})",
        "has key": "JSON_CONTAINS(JSON_KEYS({0}), JSON_QUOTE({1}))",
        "percentile": "",
        "joined": "CONCAT({0}, '|,', {1})",
        "timestamp text": "DATE_FORMAT({0}, '%Y-%m-%d %T.%f')",
        "from hex": "CAST(CONV({0}, 16, 10) AS UNSIGNED)",
    },
    # Its REGEXP_LIKE matches only the whole value.
    "snowflake": {
        "matches": "REGEXP_INSTR({0}, {1}) > 0",
        "from hex": "TO_NUMBER({0}, 'XXXXXXXXXXXX')",
    },
    "bigquery": {
        "percentile": "",
        "fixed": "FORMAT('%.12f', CAST({0} AS BIGNUMERIC))",
        "timestamp text": "FORMAT_TIMESTAMP('%F %H:%M:%E6S', CAST({0} AS TIMESTAMP))",
        "from hex": "CAST(CONCAT('0x', {0}) AS INT64)",
    },
    "databricks": {"from hex": "CAST(CONV({0}, 16, 10) AS BIGINT)"},
    "redshift": {"from hex": "STRTOL({0}, 16)"},
}


def spell(dialect: str, idea: str, *arguments: str) -> str:
    return _template(dialect, idea).format(*arguments)


@cache
def _template(dialect: str, idea: str) -> str:
    template = _OWN.get(dialect, {}).get(idea)
    if template is None and idea in _PORTABLE:
        (translated,) = sqlglot.transpile(_PORTABLE[idea], read="postgres", write=dialect)
        template = translated.replace("_0", "{0}").replace("_1", "{1}")
    if not template:
        raise UnsupportedError(f"Downriver has no SQL for {idea!r} in {dialect}.")
    return template
