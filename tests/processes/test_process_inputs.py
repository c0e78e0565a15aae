"""Dates, gaps, repeats, and input that must be refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import skewkit as sk

DAYS = pd.date_range("2021-01-01", periods=120)


def quick(coords, values, **options):
    return sk.fit_process(coords, values, **{"kernel": "exponential", "warp": "log"} | options)


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.to_numpy(),
        list(DAYS.date),
        DAYS.to_period("D"),
        DAYS.astype(str),
        DAYS.tz_localize("Asia/Tokyo"),
        pl.Series("day", DAYS.date.tolist()),
    ],
    ids=type,
)
def test_dates_count_in_days(series, dates):
    fit, plain = quick(dates, series[1]), quick(*series)
    assert fit.loglik == pytest.approx(plain.loglik)
    assert fit.predict(["2021-05-02"]).median() == pytest.approx(plain.predict(121).median())
    assert fit.forecast(3).median() == pytest.approx(plain.forecast(3).median())


@pytest.mark.parametrize("rule", ["MS", "ME", "QS", "YS", "W", "B", "D", "h"])
@pytest.mark.parametrize("zone", [None, "Europe/Zurich"])
def test_the_future_follows_the_calendar_past_a_gap(series, rule, zone):
    dates = pd.date_range("2001-01-01", periods=90, freq=rule, tz=zone)
    fit = quick(dates[:80].delete(-3), series[1][:79])
    assert fit.future(10)["x"].tolist() == dates[80:].tolist()


def test_missing_and_repeated_rows_are_dropped_and_said(series):
    times, values = (
        np.append(series[0], [5, np.nan, 7.5]),
        np.append(series[1], [series[1][5], 1, np.nan]),
    )
    order = np.random.default_rng(0).permutation(len(times))
    fit = quick(times[order], values[order])
    assert fit.loglik == quick(*series).loglik
    assert "2 rows of 123 with a missing" in fit.notes[0]
    assert "1 row that exactly repeated" in fit.notes[1]
    assert (values[order][fit.data.index] == fit.values).all()


@pytest.mark.parametrize("kind", [bool, str, "boolean", "category"])
def test_truth_values_match_their_text_in_a_file(series, kind):
    wet = pd.Series(np.random.default_rng(0).random(len(series[0])) < 0.4)
    fit = quick(*series, covariates={"wet": wet.astype(kind)})
    plain = quick(*series, covariates={"wet": wet.astype(float)})
    assert fit.params.estimate["slope[wet=True]"] == pytest.approx(plain.params.estimate.iloc[1])
    expected = plain.predict([3.5, 9.5], covariates={"wet": [1, 0]}).median()
    for new in [True, False], ["True", "False"], ["TRUE", "FALSE"], pl.Series([True, False]):
        assert fit.predict([3.5, 9.5], covariates={"wet": new}).median() == pytest.approx(expected)


def test_repeated_sites_need_a_nugget(series):
    times, values = np.append(series[0], 5), np.append(series[1], 2)
    assert quick(times, values).params.loc["nugget", "estimate"] > 0
    with pytest.raises(sk.DataError, match="Rows 6 and 121"):
        quick(times, values, nugget=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t, v: {"values": v - 1}, "needs positive values"),
        (lambda t, v: {"values": 0 * v + 1}, "constant"),
        (lambda t, v: {"values": v[1:]}, "119 rows"),
        (lambda t, v: {"values": np.c_[v, v]}, "one column of values"),
        (lambda t, v: {"values": sk.Censored(np.where(v < 1, -np.inf, v), v)}, "censored"),
        (lambda t, v: {"coords": t[:4], "values": v[:4]}, "too few"),
        (lambda t, v: {"coords": 0 * t}, "same site"),
        (lambda t, v: {"coords": np.append(t[1:], np.inf)}, "infinite"),
        (lambda t, v: {"coords": np.append(t[1:], 1e300)}, "stray value"),
        (lambda t, v: {"coords": np.c_[t, v], "kernel": "oscillator"}, "one coordinate"),
        (lambda t, v: {"coords": np.c_[t, 2 * t], "anisotropic": True}, "collinear"),
        (lambda t, v: {"covariates": np.log(v)}, "exactly"),
        (lambda t, v: {"covariates": t, "mean": "linear"}, "collinear"),
        (lambda t, v: {"covariates": [f"id{x}" for x in t]}, "up to 100"),
        (lambda t, v: {"kernel": "matern", "solver": "kalman"}, "Kalman solver needs"),
        (
            lambda t, v: {"coords": range(7000), "values": range(1, 7001), "solver": "dense"},
            "6,000",
        ),
        (lambda t, v: {"kernel": "mattern"}, "did you mean 'matern'"),
        (lambda t, v: {"smoothness": 1}, "Only the matern"),
        (lambda t, v: {"nugget": -1}, "nugget must be"),
    ],
)
def test_bad_fits(series, change, message):
    with pytest.raises(sk.DataError, match=message):
        quick(**{"coords": series[0], "values": series[1]} | change(*series))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit, rows: fit.predict(rows[["x", "y"]]), "lack 'soil'"),
        (lambda fit, rows: fit.predict(rows.assign(soil="peat")), "level 'peat' is not among"),
        (lambda fit, rows: fit.predict(rows.assign(x=rows["x"].shift())), "row 1 has a missing"),
        (lambda fit, rows: fit.logpdf(rows), "and their values"),
        (lambda fit, rows: fit.forecast(3), "process in time"),
        (lambda fit, rows: fit.cross_validate("rolling"), "process in time"),
        (lambda fit, rows: fit.cross_validate(level=95), "level must be"),
        (lambda fit, rows: fit.cross_validate(folds=1), "folds must be"),
        (lambda fit, rows: fit.simulate(rows, 10**9), "fewer realisations"),
        (lambda fit, rows: fit.grid(10**6), "smaller size"),
    ],
)
def test_bad_questions(survey, ask, message):
    fit = quick(survey[["x", "y"]], survey["zinc"], covariates=survey["soil"])
    with pytest.raises(sk.DataError, match=message):
        ask(fit, survey)
