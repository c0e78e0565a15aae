"""The expressions within a formula, such as `log(x + 1)`: what is allowed, and their values.

Formulaic would hand them to `eval`. They are read from their syntax tree instead, and can reach
only the functions listed here, so a formula from a saved model cannot run code.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
from formulaic import transforms
from formulaic.errors import FormulaicError

from skewkit.core.categories import Factor, as_factor, level_name
from skewkit.core.errors import DataError, require_choice, require_integer
from skewkit.core.quiet import without_warnings
from skewkit.core.text import counted

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
    ast.And: np.logical_and,
    ast.BitAnd: np.logical_and,
    ast.Or: np.logical_or,
    ast.BitOr: np.logical_or,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_ELEMENTWISE = {
    name: getattr(np, name)
    for name in (
        *("log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "sqrt", "cbrt", "square"),
        *("abs", "sign", "floor", "ceil", "rint", "power", "minimum", "maximum", "clip", "where"),
        *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "tanh", "arcsinh", "arctanh"),
    )
}
_MOST_BASIS_COLUMNS = 100


def _basis(transform: Callable[..., Any], positional: str, **defaults: Any) -> Callable[..., Any]:
    def bounded(x: Any, size: Any = None, /, **options: Any) -> Any:
        options = defaults | ({} if size is None else {positional: size}) | options
        for name in {"df", "degree"} & set(options):
            require_integer(name, options[name], 1, _MOST_BASIS_COLUMNS)
        require_integer("The number of knots", len(options.get("knots", ())), 0, 100)
        return transform(x, **options)

    return bounded


#: These learn from the fitted rows, and treat new rows alike.
_LEARNING = {
    "center": transforms.center,
    "scale": transforms.scale,
    "standardize": partial(transforms.scale, ddof=0),
    "poly": _basis(transforms.poly, "degree"),
    "bs": _basis(transforms.basis_spline, "df", extrapolation="extend"),
    "cc": _basis(transforms.cyclic_cubic_spline, "df", constraints="center"),
} | dict.fromkeys(
    ("cr", "cs", "ns"), _basis(transforms.natural_cubic_spline, "df", constraints="center")
)


def _treatment(reference: Any = None, base: Any = None) -> Any:
    chosen = base if reference is None else reference
    options = {} if chosen is None else {"base": level_name(chosen)}
    return transforms.ContrastsRegistry.treatment(**options)


def _coded(values: Any, contrasts: Any = None, levels: Any = None) -> Factor:
    if contrasts is not None and not isinstance(contrasts, transforms.contrasts.Contrasts):
        raise DataError("its second argument must be a coding such as Treatment('a') or Sum")
    factor = as_factor(values)._replace(contrasts=contrasts)
    return factor if levels is None else factor.with_levels(tuple(map(level_name, levels)))


_CODINGS = {
    spelling: _treatment if name == "treatment" else getattr(transforms.ContrastsRegistry, name)
    for name in ("treatment", "sum", "helmert", "diff", "poly")
    for spelling in (f"contr.{name}", name.title())
}
_FUNCTIONS = {
    **_ELEMENTWISE,
    **_LEARNING,
    **_CODINGS,
    **dict.fromkeys(("C", "factor"), _coded),
    "I": lambda values: values,
}


def function_name(call: ast.Call) -> str:
    """What a call calls, without any `np.` in front."""
    return ast.unparse(call.func).removeprefix("np.").removeprefix("numpy.")


def _constant(node: ast.expr) -> Any:
    """The value of `np.pi` or of the name of a coding, or None."""
    name = ast.unparse(node)
    return np.pi if name == "np.pi" else _CODINGS[name]() if name in _CODINGS else None


def names_in(node: ast.expr, role: str = "") -> list[str]:
    """The columns that an expression reads. Anything that is not allowed is an error."""
    parts: list[Any]
    match node:
        case ast.Name() | ast.Attribute() if (
            role == "coding" or isinstance(node, ast.Attribute)
        ) and _constant(node):
            return []
        case ast.Name(name):
            return [name]
        case ast.Constant(bool() | int() | float() | str()):
            return []
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
            type(op) in _OPERATORS
        ):
            parts = [left, right]
        case ast.UnaryOp(_, operand):
            parts = [operand]
        case ast.BoolOp(_, parts) | ast.List(parts) | ast.Tuple(parts):
            pass
        case ast.Call(_, args, keywords) if all(k.arg and k.arg[0] != "_" for k in keywords):
            name = require_choice("formula function", function_name(node), _FUNCTIONS)
            role = "coding" if _FUNCTIONS[name] is _coded else ""
            rest = [*args[1:], *(keyword.value for keyword in keywords)]
            return [n for arg in args[:1] for n in names_in(arg)] + [
                n for arg in rest for n in names_in(arg, role)
            ]
        case _:
            raise DataError(
                f"A formula cannot hold {ast.unparse(node)!r}; it takes columns, numbers, "
                "arithmetic, comparisons and the functions in its documentation."
            )
    return [name for part in parts for name in names_in(part)]


class Evaluator:
    """Gives checked expressions their values.

    `learned` holds what each transform such as `center(x)` took from the fitted rows, under the
    text that `label` gives it. If `learning`, it is filled in.
    """

    def __init__(
        self,
        columns: Mapping[str, Any],
        label: Callable[[ast.expr], str],
        learned: Any,
        learning: bool,
    ) -> None:
        self._columns, self._label = columns, label
        self._learned, self._learning = learned, learning

    def __call__(self, node: ast.expr) -> Any:
        try:
            with without_warnings(), np.errstate(all="ignore"):
                return self._value(node)
        except (FormulaicError, ValueError, TypeError, LookupError, ArithmeticError) as error:
            cause = str(error).splitlines()[0].rstrip(".")
            raise DataError(f"Term {self._label(node)!r} cannot be computed: {cause}.") from None

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._columns:
                return self._columns[name]
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return _applied(_OPERATORS[type(op)], self._value(left), self._value(right))
            case ast.UnaryOp(op, operand):
                return _applied(_OPERATORS[type(op)], self._value(operand))
            case ast.BoolOp(op, parts):
                return reduce(partial(_applied, _OPERATORS[type(op)]), map(self._value, parts))
            case ast.List(parts) | ast.Tuple(parts):
                return [self._value(part) for part in parts]
            case ast.Call():
                return self._called(node)
        return _constant(node)

    def _called(self, call: ast.Call) -> Any:
        name, args = function_name(call), [self._value(arg) for arg in call.args]
        options = {str(keyword.arg): self._value(keyword.value) for keyword in call.keywords}
        if name in _ELEMENTWISE:
            # NumPy would write its result into a further argument.
            if len(args) != (count := getattr(_ELEMENTWISE[name], "nin", 3)) or options:
                raise DataError(f"{name} takes {counted(count, 'argument')}")
            return _applied(_ELEMENTWISE[name], *args)
        if name not in _LEARNING:
            return _FUNCTIONS[name](*args, **options)
        key = self._label(call)
        state = dict(self._learned.get(key, {}) if self._learning else self._learned[key])
        known = set(state)
        value = _FUNCTIONS[name](_number(args[0]), *args[1:], **options, _state=state)
        if self._learning and np.isfinite(args[0]).all() and not _finite(value):
            raise DataError("it needs more distinct values, or units that bring them nearer to 1")
        if self._learning:  # Plain data has no whole-number keys, and a list reads the same.
            self._learned[key] = {
                k: [v[index] for index in range(len(v))] if isinstance(v, dict) else v
                for k, v in state.items()
            }
        elif known != set(state):
            raise DataError("what it learned from the fitted rows is missing")
        return value


def _finite(value: Any) -> bool:
    return bool(np.isfinite(list(value.values()) if isinstance(value, dict) else value).all())


def _number(value: Any) -> Any:
    if isinstance(value, Factor | str):
        raise DataError("it needs numbers, not text or a factor")
    return np.asarray(value, float)


def _applied(function: Callable[..., Any], *args: Any) -> Any:
    """Arithmetic is in floats, truth values included. A factor can only be compared."""
    if function in (operator.eq, operator.ne) and isinstance(args[0], Factor):
        level = level_name(args[1])
        args = args[0].codes, (*args[0].levels, level).index(level)
    return np.asarray(function(*map(_number, args)), float)
