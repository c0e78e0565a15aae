"""Boundaries, runaway skewness, and collapse."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import skewkit as sk
from skewkit.fitting.families.scale_mixture.layout import FAMILIES
from skewkit.fitting.search import ascent

EVEN = (np.arange(200) + 0.5) / 200


@pytest.mark.parametrize(
    ("family", "limit"),
    [
        ("t", {"df": np.inf}),
        ("slash", {"df": np.inf}),
        ("contaminated-normal", {"contamination": 0, "precision_ratio": 1}),
    ],
)
def test_light_tails_end_on_the_normal_boundary(family, limit):
    data = stats.triang.ppf(EVEN, 0.5)
    fit, normal = sk.fit(data, family), sk.fit(data, "normal")
    assert fit.status == "boundary"
    assert fit.dist.state() == pytest.approx(normal.dist.state() | limit, abs=1e-5)
    assert all(name in fit.notes[0] for name in limit)
    assert fit.params["stderr"].dropna().to_dict() == pytest.approx(
        normal.params["stderr"].to_dict(), rel=1e-4
    )


def test_the_penalty_on_request_and_for_each_component():
    data = sk.SkewNormal(shape=2).rvs(200, random_state=0)
    plain, asked = sk.fit(data, "skew-normal"), sk.fit(data, "skew-normal", penalty=True)
    assert (plain.status, asked.status) == ("converged", "penalized")
    assert asked.dist.shape < plain.dist.shape
    assert asked.loglik == pytest.approx(asked.dist.logpdf(data).sum())

    half = stats.halfnorm.ppf(EVEN)
    single, double = (
        sk.fit(half, "skew-normal"),
        sk.fit(np.append(half, half + 50), "skew-normal", 2),
    )
    assert [part.shape for part in double.dist.components] == pytest.approx(
        [single.dist.shape] * 2, rel=1e-4
    )


@pytest.mark.parametrize("shape", [50, 500, 5000])
def test_a_large_finite_shape_is_no_runaway(shape):
    law = sk.SkewNormal(shape=shape)
    data = law.ppf((np.arange(100_000) + 0.5) / 100_000)
    fit = sk.fit(data, "skew-normal")
    assert fit.status == "converged"
    assert fit.loglik >= law.logpdf(data).sum()
    assert fit.dist.shape == pytest.approx(shape, rel=0.2)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_spike_on_a_pile_of_zeros(family):
    data = np.append(np.zeros(60), np.random.default_rng(0).normal(5, 1, 140))
    fit = sk.fit(data, family, 2)
    assert min(part.scale for part in fit.dist.components) > 0.1
    assert "60 rows tied at 0" in fit.notes[0]
    assert "censored" in fit.notes[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_no_component_on_an_outlier(external, family):
    fit = sk.fit(np.append(external("bmi"), 10_000), family, 2)
    assert fit.dist.weights.min() * fit.n_obs >= 5
    assert min(part.scale for part in fit.dist.components) > 1
    if "normal" not in family:
        assert fit.status == "converged"
    if fit.status == "degenerate":
        assert "the outlier 10000" in fit.notes[-1]


def test_piles_are_named_but_rounding_is_not(external):
    assert "21 rows tied at 0.2" in sk.fit(external("meuse")["cadmium"], "normal").notes[0]
    assert sk.fit(sk.datasets.iris().iloc[:, :4], "normal").notes == ()


@pytest.mark.parametrize(("family", "components"), [("t", 1), ("normal", 2), ("skew-t", 3)])
def test_nothing_but_ties_is_degenerate(family, components):
    data = np.repeat([0.0, 1.0, 2.0], [5, 90, 5])
    fit = sk.fit(data, family, components)
    assert fit.status == "degenerate"
    assert "tied values of 'x'" in fit.notes[-1]
    assert fit.params["stderr"].isna().all()
    assert fit.loglik == pytest.approx(fit.dist.logpdf(data).sum())


def test_a_repeated_outlier_does_not_pass_for_the_recording_step():
    rng = np.random.default_rng(1)
    data = np.concatenate([rng.standard_t(3, 200), rng.standard_t(3, 200) + 12, [500, 500]])
    assert sk.fit(data, "t", 2).status == "converged"


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize(("shift", "width"), [(0.5, 0.02), (1e4, 1.0)], ids=["narrow", "distant"])
def test_real_narrow_and_distant_components_are_kept(dim, shift, width):
    data = np.random.default_rng(2).normal(size=(500, dim))
    data[:50] = shift + width * data[:50]
    fit = sk.fit(data, "skew-normal", 2)
    assert fit.dist.weights.min() == pytest.approx(0.1, abs=0.02)
    assert len(set(fit.predict()[:50][abs(data[:50] - shift).max(axis=1) < 2 * width])) == 1


def test_a_climb_that_is_cut_short_is_not_converged(monkeypatch):
    climb = ascent.climb
    monkeypatch.setattr(
        ascent, "climb", lambda *given, **options: climb(*given, **options | {"steps": 2})
    )
    start = {"loc": 30, "scale": 50, "shape": -3, "df": 30}
    fit = sk.fit(sk.SkewT(shape=5, df=2).rvs(500, 0), "skew-t", start=start)
    assert fit.status == "not-converged"
    assert "still rising" in fit.notes[-1]


@given(
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([6, 15, 60, 700]),
    dim=st.integers(1, 2),
    flaw=st.sampled_from(
        ["none", "rounded", "outlier", "pile", "huge", "tiny", "nearly collinear"]
    ),
    family=st.sampled_from(FAMILIES),
    components=st.integers(1, 3),
)
def test_awkward_data_gives_an_honest_fit_or_a_clear_error(
    seed, rows, dim, flaw, family, components
):
    data = np.random.default_rng(seed).gamma(2, size=(rows, dim))
    data = {
        "none": data,
        "rounded": data.round(),
        "outlier": np.vstack([data, np.full(dim, 1e12)]),
        "pile": np.maximum(data, 1.5),
        "huge": data * 1e100,
        "tiny": data * 1e-100,
        "nearly collinear": data[:, :1] + 1e-5 * data,
    }[flaw]
    try:
        fit = sk.fit(data, family, components)
    except sk.DataError as error:
        refusal = str(error)
    else:
        assert fit.loglik == pytest.approx(
            fit.dist.logpdf(data.squeeze()).sum(), rel=1e-6, abs=1e-4
        )
        assert fit.status == "converged" or fit.notes
        return
    assert any(cause in refusal for cause in ("observations cannot", "constant", "collinear"))


@pytest.mark.parametrize(
    ("column", "status"),
    [("Fe", "penalized"), ("RCC", "penalized"), ("SSF", "converged"), ("Ht", "converged")],
)
def test_no_fit_rests_on_the_inflection_at_shape_zero(external, column, status):
    data = external("ais")[column]
    fit = sk.fit(data, "skew-normal", 2)
    assert fit.status == status
    if status == "penalized":  # Beyond the inflection, the shape runs away.
        return
    for index, part in enumerate(fit.dist.components):
        for change in -0.3, -0.1, 0.1, 0.3:
            standard = stats.skewnorm(part.shape + change)
            scale = part.std() / standard.std()
            parts = list(fit.dist.components)
            loc = part.mean() - scale * standard.mean()
            parts[index] = sk.SkewNormal(loc=loc, scale=scale, shape=part.shape + change)
            assert sk.Mixture(parts, fit.dist.weights).logpdf(data).sum() < fit.loglik


def test_a_contaminated_core_cannot_put_an_edge_on_ties(external):
    law = sk.fit(external("meuse")["dist.m"], "skew-contaminated-normal").dist
    assert law.contamination <= 0.5


@pytest.mark.parametrize("seed", range(4))
def test_a_spike_on_the_summary_does_not_hide_the_true_maximum(seed):
    tail = {"contamination": 0.2, "precision_ratio": 0.15}
    parts = [
        sk.SkewContaminatedNormal(loc=a, scale=b, shape=c, **tail)
        for a, b, c in [(5, 3, 4), (25, 4, -3)]
    ]
    truth = sk.Mixture(parts, [0.6, 0.4])
    data = truth.rvs(5000, seed)
    fit = sk.fit(data, "skew-contaminated-normal", 2)
    assert fit.status == "converged"
    assert fit.loglik > truth.logpdf(data).sum()


@pytest.mark.parametrize("family", ["normal", "skew-normal"])
def test_two_copies_of_one_component_are_no_fit_to_tied_values(family):
    assert sk.fit([0, 1] * 30, family, 2).status == "degenerate"
