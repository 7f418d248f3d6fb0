"""A source's SQL: single DuckDB expressions that see one row, and no file."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb
import polars as pl

from dementia_kit.errors import InputError
from dementia_kit.sources import limits

_TEXT_FUNCTIONS = {"lower", "upper", "trim", "length", "left", "right", "substr", "substring", "||", "concat"}
# The first two can see other rows, which may be later visits. The rest give another result on every call.
_REFUSED = {"WINDOW": "a window function", "SUBQUERY": "a subquery", "STAR": "*", "POSITIONAL_REFERENCE": "#"}
_UNREPEATABLE = {"random", "uuid", "gen_random_uuid", "now", "today", "unnest", "unlist"}


@cache
def _database() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "enable_external_access": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "default_collation": "nocase",
            "memory_limit": "4GB",
        }
    )
    connection.execute("SET lock_configuration = true")
    return connection


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


def _is_text(node: dict[str, Any]) -> bool:
    return node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING"  # type: ignore[no-any-return]


def _syntax(sql: str) -> Any:
    limits.check("An SQL expression", len(sql), limits.SQL_LENGTH, "characters")
    quoted = f"SELECT {sql}\n".replace("'", "''")
    parsed = json.loads(_database().sql(f"SELECT json_serialize_sql('{quoted}')").fetchall()[0][0])
    if parsed["error"]:
        raise InputError(f"The SQL `{sql}` is not one expression: {parsed['error_message']}.")
    query = parsed["statements"][0]["node"]
    clauses = ("where_clause", "having", "qualify", "modifiers", "group_expressions", "sample")
    alone = len(parsed["statements"]) == 1 and len(query.get("select_list", ())) == 1
    if not alone or query["from_table"]["type"] != "EMPTY" or any(query.get(clause) for clause in clauses):
        raise InputError(f"The SQL `{sql}` must be one expression, with no FROM and no second statement.")
    return query["select_list"][0]


@cache
def references(sql: str) -> dict[str, bool]:
    """The columns that an expression names, and whether it treats each as text."""
    try:
        nodes = list(_nodes(_syntax(sql)))
    except (duckdb.Error, RecursionError) as error:
        raise InputError(f"The SQL `{sql[:200]}` cannot be read: {error}.") from None
    for node in nodes:
        if node["class"] in _REFUSED or node.get("function_name") in _UNREPEATABLE:
            raise InputError(
                f"The SQL `{sql}` uses {_REFUSED.get(node['class'], node.get('function_name'))}.\n"
                "An expression sees one row and nothing else, so that no later visit can reach an earlier one."
            )
    as_text = set()
    for node in nodes:
        operands = [*node.get("children", ()), *(argument["expression"] for argument in node.get("arguments", ()))]
        operands += [node[side] for side in ("left", "right") if side in node]
        if node.get("function_name") in _TEXT_FUNCTIONS or any(map(_is_text, operands)):
            as_text |= {one["column_names"][-1].casefold() for one in operands if one["class"] == "COLUMN_REF"}
    names = {node["column_names"][-1].casefold(): node["column_names"][-1] for node in nodes if "column_names" in node}
    return {name: key in as_text for key, name in names.items()}


class _Stream:
    """Hands DuckDB a frame by the Arrow C interface, which spares it importing pandas."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__(requested_schema)


def _query(sql: str, rows: pl.DataFrame, statement: str) -> pl.DataFrame:
    references(sql)
    try:
        with _database().cursor() as cursor:
            cursor.register("visits", _Stream(rows))
            return pl.DataFrame(cursor.sql(statement).to_arrow_table())
    except duckdb.Error as error:
        raise InputError(f"The SQL `{sql}` failed: {str(error).splitlines()[0]}") from None


def evaluate(sql: str, rows: pl.DataFrame) -> pl.Series:
    """The expression's value for each row. `rows` holds the columns that it names."""
    # With the row number beside it, an aggregate such as max(x) is an error.
    numbered = rows.with_row_index("@row")
    return _query(sql, numbered, f'SELECT "@row", ({sql}\n) AS value FROM visits').sort("@row")["value"]


def people_where(sql: str, visits: pl.DataFrame) -> pl.Series:
    """The people for whose whole record an aggregate holds. It sees the future, so only presets use it."""
    numbered = visits.with_columns(pl.col("person").rle_id().alias("@person"))
    statement = f'SELECT any_value(person) AS person FROM visits GROUP BY "@person" HAVING ({sql}\n)'
    return _query(sql, numbered, statement)["person"]
