"""pyINLA's call for a skew-normal regression, translated onto `regress`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skewkit.core.errors import DataError, require_choice
from skewkit.core.results import Block, Result, Table
from skewkit.regression.bayes.result import BayesianRegression
from skewkit.regression.regress import regress

__all__ = ["InlaResult", "pyinla"]

_FAMILIES = {"sn": "skew-normal", "gaussian": "normal", "normal": "normal"}
_HYPERPARAMETERS = {"prec": "precision", "skew": "skewness"}
_DEFAULTS = {"prec": ("loggamma", (1, 5e-5)), "skew": ("pc.sn", (10,))}
_COMPUTED = ("dic", "waic", "cpo", "mlik", "return_marginals")
_FIXED = {"mean": 0.0, "prec": 0.001, "mean_intercept": 0.0, "prec_intercept": 0.0}
_ROWS = {
    "skew-normal": {
        "precision": "precision for skew-normal observations",
        "skewness": "Skewness for skew-normal observations",
    },
    "normal": {"precision": "Precision for the Gaussian observations"},
}


@dataclass(frozen=True, eq=False, repr=False)
class InlaResult(Result):
    """A `regression` under R-INLA's names. Every criterion is there, whether asked for or not."""

    regression: BayesianRegression

    reported = ("summary_fixed", "summary_hyperpar", "dic", "waic", "cpo", "mlik", "notes")

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.regression.notes

    @property
    def summary_fixed(self) -> pd.DataFrame:
        return self.regression.summary_fixed.rename(index=_term).rename_axis(None)

    @property
    def summary_hyperpar(self) -> pd.DataFrame:
        rows = _ROWS[self.regression.family]
        return self.regression.summary_hyperpar.rename(index=rows).rename_axis(None)

    @property
    def marginals_fixed(self) -> dict[str, pd.DataFrame]:
        """Each density, in the columns `x` and `y`."""
        return {_term(name): _xy(each) for name, each in self.regression.marginals_fixed.items()}

    @property
    def marginals_hyperpar(self) -> dict[str, pd.DataFrame]:
        rows = _ROWS[self.regression.family]
        return {rows[name]: _xy(each) for name, each in self.regression.marginals_hyperpar.items()}

    @property
    def dic(self) -> dict[str, float]:
        """As in INLA, the hyperparameters are plugged in at their joint mode."""
        mean, plugged = self.regression.scores.mean_deviance, self.regression.scores.at_mode
        parts = {"p.eff": mean - plugged, "mean.deviance": mean, "deviance.mean": plugged}
        return {"dic": 2 * mean - plugged, **parts}

    @property
    def waic(self) -> dict[str, float]:
        return {"waic": self.regression.waic, "p.eff": self.regression.p_waic}

    @property
    def cpo(self) -> dict[str, Any]:
        """`cpo`, `pit` and `failure` for each row of the data; NaN for a row that was dropped."""
        model = self.regression
        failure = np.isin(np.arange(model.n_obs), model.scores.doubtful).astype(float)
        parts = {"cpo": model.cpo, "pit": model.pit, "failure": failure}
        return {name: model.observed.in_place(values).copy() for name, values in parts.items()}

    @property
    def mlik(self) -> pd.DataFrame:
        """Both of INLA's rows hold the integrated value: no Gaussian approximation is made."""
        rows = [f"log marginal-likelihood ({kind})" for kind in ("integration", "Gaussian")]
        return pd.DataFrame({"mlik": self.regression.log_marginal_likelihood}, index=rows)

    def blocks(self) -> list[Block]:
        tables = [
            Table(("", *frame.columns), tuple(frame.itertuples(name=None)))
            for frame in (self.summary_fixed, self.summary_hyperpar)
        ]
        return [*self.regression.blocks()[:2], *tables]


def pyinla(
    model: Mapping[str, Any],
    family: str = "gaussian",
    data: Any = None,
    control: Mapping[str, Any] | None = None,
    scale: Any = None,
    **others: Any,
) -> InlaResult:
    """Fit fixed effects with INLA's default priors. An unsupported option is an error.

    Args:
        model: `{"response": "y", "fixed": ["1", "x"]}`. As in R, "0" or "-1" drops the intercept.
        family: "sn" or "gaussian".
        data: A table.
        control: May hold `family` (`hyper`: a list of `id`, `prior` and `param`), `fixed` (`mean`,
            `prec`, `mean_intercept`, `prec_intercept`) and `compute`.
        scale: What multiplies each row's precision.
        others: Not supported.
    """
    _section(others, "the call", ())
    model = _section(model, "model", ("response", "fixed"))
    control = _section(control, "control", ("family", "fixed", "compute"))
    computed = _section(control.get("compute"), "control['compute']")
    _section({k: v for k, v in computed.items() if v}, "control['compute']", _COMPUTED)
    family = _FAMILIES[require_choice("supported family", family, _FAMILIES)]
    terms = model.get("fixed", ["1"])
    if data is None or "response" not in model or not isinstance(terms, list | tuple):
        raise DataError("pyinla needs data, and a model such as {'response': 'y', 'fixed': ['x']}.")

    def quoted(term: Any) -> str:
        return f"`{term}`" if term in getattr(data, "columns", data) else str(term)

    formula = f"{quoted(model['response'])} ~ {' + '.join(map(quoted, terms)) or 1}"
    priors = {"defaults": "inla", **_hyperpriors(control.get("family"), family)}
    if control.get("fixed") is not None:
        priors["coefficients"] = _coefficient_priors(control["fixed"], formula, data, scale)
    return InlaResult(
        regress(formula, data, family, "bayes", priors=priors, precision_weights=scale)
    )


def _section(given: Any, where: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """A dict of options, whose names may have R's dots."""
    if not isinstance(given, Mapping | None):
        raise DataError(f"{where} must be a dict, not {given!r}.")
    for name in given or {}:
        if known is not None and str(name).replace(".", "_") not in known:
            raise DataError(f"The option {name!r} in {where} is not supported.")
    return {str(name).replace(".", "_"): value for name, value in (given or {}).items()}


def _hyperpriors(section: Any, family: str) -> dict[str, Any]:
    entries = _section(section, "control['family']", ["hyper"]).get("hyper", [])
    if not isinstance(entries, list | tuple):
        raise DataError("control['family']['hyper'] must be a list of dicts.")
    priors, known = {}, list(_HYPERPARAMETERS)[: len(_ROWS[family])]
    for given in entries:
        entry = _section(given, "control['family']['hyper']", ("id", "prior", "param"))
        name = require_choice("hyperparameter id", entry.get("id"), known)
        prior, param = _DEFAULTS[name]
        param = entry.get("param", param if entry.get("prior", prior) == prior else ())
        priors[_HYPERPARAMETERS[name]] = (entry.get("prior", prior), *np.array(param, object).flat)
    return priors


def _coefficient_priors(section: Any, formula: str, data: Any, scale: Any) -> dict[str, Any]:
    """`mean` and `prec` are numbers, or dicts by term with an optional "default"."""
    from skewkit.regression.design import read_formula

    options = _FIXED | _section(section, "control['fixed']", _FIXED)
    terms = read_formula(formula, data, scale)[0].terms

    def setting(name: str, term: str) -> float:
        value = options[f"{name}_intercept" if term == "Intercept" else name]
        if isinstance(value, Mapping):
            for key in value:
                require_choice("term", key, [*terms, "default"])
            value = value.get(term, value.get("default", _FIXED[name]))
        if not isinstance(value, int | float | np.number) or (name == "prec" and value < 0):
            raise DataError(f"control['fixed'] cannot give {term!r} a {name} of {value!r}.")
        return float(value)

    precisions = {term: setting("prec", term) for term in terms}
    return {k: (setting("mean", k), v**-0.5 if v else np.inf) for k, v in precisions.items()}


def _term(name: str) -> str:
    return "(Intercept)" if name == "Intercept" else name


def _xy(marginal: pd.DataFrame) -> pd.DataFrame:
    return marginal.rename(columns={"density": "y"})
