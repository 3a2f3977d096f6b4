"""Parse a condition. Polars names its columns, and SQLGlot shows what each is compared with."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import polars as pl
from sqlglot import exp
from sqlglot.dialects.postgres import Postgres
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

MAX_CHARACTERS = 200_000
MAX_OPERATORS = 300
"""Polars' time grows with the cube of their number. A list of plain values after IN counts as one."""
MAX_BRACKETS = 25
MAX_NESTED_CALLS = 10
"""Polars copies an argument of some functions, so that each level can double the work."""

ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Nullif)
_AT_TIME_ZONE = re.compile(r"(?i)at\s+time\s+zone\b")
_UNQUOTED_DATE = re.compile(
    r"(\d{4}\s*(?P<a>[-/.])\s*\d\d?\s*(?P=a)\s*\d\d?|(19|20)\d\d-[01]\d|\d\d?(?P<b>[-/.])\d\d?(?P=b)\d{2,4})\b"
)


class ConditionError(Exception):
    """Why a condition is refused, in words that follow its key."""


class Syntax:
    def __init__(self, sql: str) -> None:
        if len(sql) > MAX_CHARACTERS:
            raise _too_large(f"has {len(sql):,} characters, over the limit of {MAX_CHARACTERS:,}")
        self.sql = sql = f"({sql}\n)"  # Outside brackets, Polars takes a first word `limit` for a clause.
        self._edits: dict[int, tuple[int, str]] = {}
        try:
            self._tokens = _tokens(sql)
            self._token_at = {token.start: index for index, token in enumerate(self._tokens)}
            _check_tokens(self._tokens[1:-1], sql)
            self.names = _names(self._tokens, sql)
            """The columns, as the condition spells them."""
            _mark_names(self._tokens, set(self.names))
            tree = Postgres().parser().parse_into(exp.Condition, self._tokens, sql)[0]
        except (SqlglotError, pl.exceptions.SQLInterfaceError, pl.exceptions.SQLSyntaxError) as error:
            raise ConditionError(f"cannot be read ({str(error).splitlines()[0][:200]})") from error
        except RecursionError:
            raise _too_large("is nested too deeply") from None
        assert tree
        self.tree: exp.Expr = tree
        self.columns = [node for node in tree.find_all(exp.Column) if name_of(node) in self.names]
        # SQLGlot takes some arguments for keywords, such as the last of DATEDIFF, which Polars does not.
        placed = {node.parts[0].meta.get("start") for node in self.columns}
        for before, token in pairwise(self._tokens):
            is_name = token.token_type == TokenType.IDENTIFIER and before.token_type != TokenType.DOT
            if is_name and token.text in self.names and token.start not in placed:
                argument = exp.Column(this=exp.Identifier(this=token.text).update_positions(token))
                self.columns.append(exp.Anonymous(this="", expressions=[argument]).expressions[0])

    def comparisons(self) -> Iterator[tuple[exp.Expr, list[exp.Expr]]]:
        """Yield each comparison, with the values in it that must be of one type."""
        for node in self.tree.walk():
            if isinstance(node, exp.Case) and node.this:
                operands = [node.this, *(branch.this for branch in node.args["ifs"])]
            elif isinstance(node, (*ORDERINGS, *EQUALITIES, exp.In)) or (
                isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean)
            ):
                operands = list(node.iter_expressions())
            else:
                continue
            yield node, [value for operand in operands for value in values_of(operand)]

    def replace(self, node: exp.Expr, text: str, *, with_type: bool = False) -> None:
        """Replace a column or a text in quotes. `with_type` takes in the DATE of DATE '2026-01-31'."""
        place = (node.parts[0] if isinstance(node, exp.Column) else node).meta
        if "start" not in place:
            return
        start, before = place["start"], self._tokens[self._token_at[place["start"]] - 1]
        if with_type and before.start < start and before.token_type.name.startswith(("DATE", "TIMESTAMP")):
            start = before.start
        self._edits[place["start"]] = (start, text)

    def rewritten(self) -> str:
        pieces, done = [], 0
        for place, (start, text) in sorted(self._edits.items()):
            pieces += [self.sql[done:start], f" {text}"]
            done = self._tokens[self._token_at[place]].end + 1
        return "".join([*pieces, self.sql[done:]])


def name_of(column: exp.Column) -> str:
    """Return the column's name, which in address.town is address."""
    return str(column.parts[0].name)


def values_of(node: exp.Expr) -> Iterator[exp.Expr]:
    """Look through whatever passes a value on with its type."""
    inner: Sequence[exp.Expr]
    if isinstance(node, exp.Paren | exp.Coalesce | exp.Greatest | exp.Least | exp.Nullif):
        inner = list(node.iter_expressions())
    elif isinstance(node, exp.Case):
        inner = [
            *(branch.args["true"] for branch in node.args["ifs"]),
            node.args.get("default") or exp.Null(),
        ]
    elif isinstance(node, exp.Add | exp.Sub) and isinstance(node.expression, exp.Interval):
        inner = [node.this]
    else:
        if not isinstance(node, exp.Null):
            yield node
        return
    for each in inner:
        yield from values_of(each)


def _tokens(sql: str) -> list[Token]:
    return Postgres().tokenize(re.sub(r"""('[^']*'|"[^"]*")|`""", lambda match: match[1] or '"', sql))


def _check_tokens(tokens: Sequence[Token], sql: str) -> None:
    """Refuse what must not reach Polars' parser, or what it would take for something else."""
    calls: list[bool] = []
    operators = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        kind = token.token_type
        if kind in (TokenType.SELECT, TokenType.OVER):
            raise ConditionError(f"has {token.text.upper()}, but a row must meet it by its own values")
        if kind == TokenType.VAR and _AT_TIME_ZONE.match(sql, token.start):
            raise ConditionError("has AT TIME ZONE. Remove it: its times are those of holdout.time_zone")
        if kind == TokenType.NUMBER and (date := _UNQUOTED_DATE.match(sql, token.start)):
            raise ConditionError(f"has the date {date[0]} without its single quotes, which makes it a sum")
        if kind == TokenType.L_PAREN:
            calls.append(bool(before and before.token_type == TokenType.VAR))
            if len(calls) > MAX_BRACKETS or sum(calls) > MAX_NESTED_CALLS:
                raise _too_large(
                    f"is nested too deeply, past {MAX_BRACKETS} brackets or {MAX_NESTED_CALLS} functions"
                )
        elif kind == TokenType.R_PAREN:
            if not calls:
                raise ConditionError("closes a bracket that it did not open")
            calls.pop()
        operators += _is_operator(before, token)
    if operators > MAX_OPERATORS:
        raise _too_large(f"has {operators:,} operators, over the limit of {MAX_OPERATORS}")


def _is_operator(before: Token | None, token: Token) -> bool:
    """Whether a token adds a step to the expression. A name in a list does: it is compared by itself."""
    listed = bool(before and before.token_type == TokenType.COMMA)
    kind = token.token_type.name
    if kind in ("VAR", "IDENTIFIER"):
        return listed
    if kind == "DASH":
        return not listed
    return not kind.startswith(("STRING", "NUMBER", "COMMA", "L_PAREN", "R_PAREN", "DATE", "TIMESTAMP"))


def _names(tokens: Sequence[Token], sql: str) -> list[str]:
    for token, after in pairwise(tokens):
        # Polars parses this function only once it has the columns' types. Any other shows its arguments.
        if token.text.lower() == "date_trunc" and after.token_type == TokenType.L_PAREN:
            sql = sql[: token.start] + "COALESCE".ljust(len(token.text)) + sql[token.end + 1 :]
    return list(dict.fromkeys(pl.sql_expr(sql).meta.root_names()))


def _mark_names(tokens: Sequence[Token], names: Collection[str]) -> None:
    """Tell SQLGlot which words Polars takes for columns, such as `limit` or `default`."""
    kinds = [None, *(token.token_type for token in tokens), None]
    for before, token, after in zip(kinds, tokens, kinds[2:], strict=False):
        if (
            token.text in names
            and token.token_type not in (TokenType.STRING, TokenType.NUMBER)
            and before not in (TokenType.ALIAS, TokenType.DCOLON)
            and after not in (TokenType.L_PAREN, TokenType.STRING, TokenType.FROM)
        ):
            token.token_type = TokenType.IDENTIFIER


def _too_large(why: str) -> ConditionError:
    return ConditionError(f"{why}. List values with IN (1, 2, 3), or mark the rows in a column of the table")
