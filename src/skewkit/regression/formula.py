"""A formula's text, taken apart into responses, terms and offsets. Nothing is evaluated here."""

import ast
import keyword
import re
from collections.abc import Sequence
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode

from skewkit.core.errors import DataError, require_choice
from skewkit.regression.expressions import function_name, names_in

MAX_TERMS = 1000
_MOST_CHARACTERS = 100_000
_MOST_FACTORS = 8  # In one interaction, whose coding takes time that doubles with each.
_PARSER = DefaultFormulaParser(feature_flags=set())
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]+`"""
_PATSY_QUOTED = r"""\bQ\((['"])([^'"]+)\1\)"""
_SYNTAX = {"True", "False", "and", "or", "not", "in"}


class Formula:
    """The parts of a formula, as checked syntax trees.

    A column whose name Python could not read goes by an alias within them.

    Attributes:
        columns: The column behind each name in the trees.
        terms: The factors that each term multiplies, by label. The intercept has none.
    """

    def __init__(self, text: str, available: Sequence[str]) -> None:
        if len(text) > _MOST_CHARACTERS:
            raise DataError(f"A formula may have up to {_MOST_CHARACTERS:,} characters.")
        self._available, self._aliases = dict.fromkeys(available), dict[str, str]()
        self.columns: dict[str, str] = {}
        self.factors: dict[str, ast.expr] = {}
        self.terms: list[tuple[str, ...]] = []
        self.offsets: list[ast.expr] = []
        left, tilde, right = self._aliased(text).partition("~")
        if not (tilde and left.strip() and right.strip()):
            raise DataError(f"The formula {text!r} needs a response and terms, as in 'y ~ x'.")
        try:
            self.responses = [self._checked(part) for part in _listed(_tree(left))]
            self._read_terms(right)
        except (FormulaicError, SyntaxError, RecursionError, MemoryError, ValueError) as error:
            if isinstance(error, DataError):
                raise
            cause = self._restored(getattr(error, "msg", str(error)).split("\n")[0].rstrip("."))
            raise DataError(f"The formula {text[:200]!r} cannot be read: {cause}.") from None

    @property
    def predictors(self) -> list[ast.expr]:
        return [*self.factors.values(), *self.offsets]

    def label(self, node: ast.expr) -> str:
        """An expression as a user would write it."""
        return self._restored(ast.unparse(node))

    def _restored(self, text: str) -> str:
        return re.sub(r"\b_\d+_\b", lambda found: self._aliases.get(found[0], found[0]), text)

    def reads(self, nodes: Sequence[ast.expr]) -> dict[str, str]:
        """The part of `columns` that these expressions need."""
        return {name: self.columns[name] for node in nodes for name in names_in(node)}

    def _name(self, column: str) -> str:
        if re.fullmatch(r"[A-Za-z]\w*", column, re.ASCII) and not keyword.iskeyword(column):
            return column
        known = [alias for alias, name in self._aliases.items() if name == column]
        alias = known[0] if known else f"_{len(self._aliases)}_"
        self._aliases[alias] = column
        return alias

    def _aliased(self, text: str) -> str:
        # With a space in it and no operator, a name can mean nothing else, so needs no backticks.
        spaced = [
            re.escape(name)
            for name in sorted(self._available, key=len, reverse=True)
            if re.fullmatch(r"\w[^-+*/:~^]* [^-+*/:~^]+", name)
        ]
        whole = "".join(rf"|(?<![\w.]){name}(?![\w.])" for name in spaced)

        def replaced(found: re.Match[str]) -> str:
            word = found[0]
            if word[0] == "`":
                return self._name(word[1:-1])
            if word in self._available and word not in _SYNTAX and not found["called"]:
                return self._name(word)
            dotted = "." in word and word.split(".")[0] not in ("np", "numpy", "contr")
            if dotted and word[0] not in "'\"" and not found["called"]:
                return self._name(word)
            return "**" if word == "^" else word

        words = rf"(?:{_QUOTED}{whole}|\^|(?<![\w.])[^\W\d][\w.]*)(?=(?P<called>\()?)"
        return re.sub(words, replaced, re.sub(_PATSY_QUOTED, r"`\2`", text))

    def _checked(self, node: ast.expr) -> ast.expr:
        if not (names := names_in(node)):
            raise DataError(f"Term {self.label(node)!r} names no column.")
        for name in names:
            column = self._aliases.get(name, name)
            self.columns[name] = require_choice("column", column, self._available)
        return node

    def _read_terms(self, text: str) -> None:
        tokens = list(_PARSER.get_tokens(text))
        if any(token.token == "|" for token in tokens):
            raise DataError("A formula cannot hold random effects; give the group as a term.")
        others = []
        if any(token.token == "." for token in tokens):
            others = [self._name(c) for c in self._available if c not in self.columns.values()]
        # A column that is taken away again must exist, but is not read.
        for token in tokens:
            if token.kind is token.Kind.NAME:
                name = self._aliases.get(token.token, token.token)
                require_choice("column", name, self._available)
        if _most_terms(_PARSER.get_ast_from_tokens(tokens, context={}), others) > 20 * MAX_TERMS:
            raise DataError(f"The formula expands to more than the limit of {MAX_TERMS:,} terms.")
        context = {"__formulaic_variables_available__": others}
        for term in sorted(_PARSER.get_terms(text, context=context).root, key=lambda t: t.degree):
            nodes = [_tree(factor.expr) for factor in term.factors if factor.expr != "1"]
            match nodes:
                case [ast.Call(_, [inner], []) as call] if function_name(call) == "offset":
                    self.offsets.append(self._checked(inner))
                case _ if len(nodes) > _MOST_FACTORS:
                    raise DataError(f"An interaction can join up to {_MOST_FACTORS} factors.")
                case _:
                    factors = {self.label(node): self._checked(node) for node in nodes}
                    self.factors |= factors
                    self.terms.append(tuple(factors))
        if not self.terms:
            raise DataError("The formula has no terms, not even an intercept.")


def _tree(text: str) -> ast.expr:
    return ast.parse(" ".join(text.strip().splitlines()), mode="eval").body


def _listed(node: ast.expr) -> list[ast.expr]:
    """The responses in `a + b` or `cbind(a, b)`."""
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return [*_listed(left), *_listed(right)]
        case ast.Call(ast.Name("cbind"), [_, *_] as parts, []):
            return parts
    return [node]


def _most_terms(node: Any, others: list[str]) -> float:
    """A bound on the terms that expanding a formula goes through."""
    total = 0.0
    while isinstance(node, ASTNode) and node.operator.symbol in "+-":  # Sums can be very long.
        node, *rest = node.args
        total += sum(_most_terms(part, others) for part in rest)
    if not isinstance(node, ASTNode):
        return total + 1
    symbol, args = node.operator.symbol, list(node.args)
    if symbol == ".":
        return total + len(others)
    left, right = (_most_terms(arg, others) for arg in args)
    if symbol != "**":
        return total + left * right + (symbol != ":") * (left + right)
    if left == 1:
        raise DataError("In a formula, a power crosses terms; for a square, write I(x**2).")
    return total + max(left, 2) ** min(float(getattr(args[1], "token", "inf")), 50)
