import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.path import Path
from scipy import stats

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.reporting.empirical import Empirical
from skewkit.reporting.plots import save_plot

VALUES = stats.skewnorm(4, 10, 3).rvs(300, 0)


def drawn(result, kind=None, **options):
    figure = sk.plot(result, kind, **options)
    figure.savefig(io.BytesIO(), format="svg")
    return figure.axes


def line(ax, label):
    return next(each for each in ax.lines if each.get_label() == label).get_xydata().T


@pytest.fixture(scope="module")
def fit():
    return sk.fit({"mass": VALUES}, "skew-normal")


def test_every_kind_of_every_result_is_labelled(faithful, fit, check_every_kind):
    waiting, joint = faithful.columns["waiting"], faithful.joint
    for result in (
        *(faithful, waiting.comparison, waiting.normality, waiting.goodness, joint.normality),
        *(joint.best.dist, fit.dist, sk.Normal(loc=[1, 2, 3]), fit.quantile([0.5, 0.9])),
        sk.kappa_profile(VALUES),
        sk.compare(VALUES, ["normal", "skew-normal"], 1).exceedance(15),
        sk.likelihood_ratio_test(sk.fit({"mass": VALUES}, "normal"), fit, method="chi-square"),
        sk.check_normality(sk.datasets.iris().iloc[:, 3:], by="species", replicates=0),
    ):
        check_every_kind(result)


def test_curves_are_the_laws(fit):
    law = stats.skewnorm(fit.dist.shape, fit.dist.loc, fit.dist.scale)
    curves = {"density": law.pdf, "tail": law.sf, "hazard": lambda x: law.pdf(x) / law.sf(x)}
    for kind, curve in curves.items():
        x, y = line(drawn(fit, kind)[0], "skew-normal")
        assert y == pytest.approx(curve(x))
    expected, seen = line(drawn(fit, "qq")[0], "data")
    assert expected == pytest.approx(law.ppf((np.sort(VALUES).searchsorted(seen) + 0.5) / 300))
    assert (seen.min(), seen.max()) == (VALUES.min(), VALUES.max())


def test_the_histogram_is_numpys_and_weights_count_as_repeats(fit):
    heights, edges, _ = drawn(fit)[0].patches[0].get_data()
    assert heights == pytest.approx(np.histogram(VALUES, edges, density=True)[0])
    counts = np.arange(300) % 3 + 1
    weighted = Empirical(observe(VALUES, counts), 0, fit.dist).shares(edges)[0]
    assert weighted == pytest.approx(np.histogram(VALUES.repeat(counts), edges)[0] / 600)


def test_every_bin_of_rounded_data_holds_as_many_possible_values():
    edges = drawn(sk.fit((VALUES * 5).round() / 5, "normal"))[0].patches[0].get_data()[1]
    assert edges * 5 % 1 == pytest.approx(0.5)


def test_a_limit_is_never_drawn_as_a_value():
    low = VALUES < 11.5
    data = sk.Censored(np.where(low, -np.inf, VALUES), np.where(low, 11.5, VALUES))
    fit = sk.fit(data, "skew-normal")
    values, above = line(drawn(fit, "tail")[0], "data")
    assert values.min() == VALUES[~low].min()
    assert above[0] == pytest.approx(1 - (low.sum() + 0.5) / 300)
    (exact, edges, _), (both, _, _) = (bars.get_data() for bars in drawn(fit)[0].patches)
    assert exact * np.diff(edges) * 300 == pytest.approx(np.histogram(VALUES[~low], edges)[0])
    assert (both - exact) @ np.diff(edges) == pytest.approx(low.mean(), abs=0.01)
    assert (both == exact)[edges[:-1] >= 11.5].all()


def test_binned_data_is_plotted_at_its_edges():
    fit = sk.fit(sk.Censored(np.floor(VALUES), np.floor(VALUES) + 1), "skew-normal")
    edges, above = line(drawn(fit, "tail")[0], "data")
    assert above == pytest.approx([np.mean(edge <= VALUES) for edge in edges])


def test_contours_hold_their_shares():
    law = sk.MultivariateSkewT(loc=[0, 0], scatter=[[1, 0.5], [0.5, 2]], shape=[3, -1], df=6)
    draws = law.rvs(5000, 1)
    paths = drawn(law)[0].collections[0].get_paths()
    held = [Path(path.vertices).contains_points(draws).mean() for path in paths]
    assert held == pytest.approx([0.95, 0.8, 0.5], abs=0.025)


def test_chi_square_distances_are_mahalanobis(faithful):
    values = sk.datasets.faithful().to_numpy()
    centred = values - values.mean(axis=0)
    squares = np.sum(centred @ np.linalg.inv(np.cov(values.T, ddof=0)) * centred, axis=1)
    for result in faithful.joint.best, faithful.joint.normality:
        expected, seen = line(drawn(result, "chi-square")[0], "data")
        assert seen[-3:] == pytest.approx(np.sort(squares)[-3:])
        assert expected[-1] == pytest.approx(stats.chi2(2).isf(0.5 / 272))


def test_an_outlier_does_not_crush_the_histogram_and_is_owned_up_to():
    (ax,) = drawn(sk.fit(np.append(VALUES, 1e6), "t"))
    assert ax.get_xlim()[1] < 25
    assert "1 value off the scale" in ax.get_xlabel()


@pytest.mark.parametrize(("unit", "offset"), [(1e-300, 0), (1e300, 0), (1, 1e10)])
def test_any_magnitude(unit, offset):
    fit = sk.fit(VALUES[:40] * unit + offset, "normal")
    assert all(drawn(fit, kind)[0].has_data() for kind in ("density", "qq"))


def test_a_large_sample_is_thinned():
    fit = sk.fit(np.random.default_rng(0).normal(size=(100_000, 2)), "normal")
    for kind in "contours", "qq", "tail", "chi-square":
        (ax, *_) = drawn(fit, kind)
        assert max(len(each.get_xdata()) for each in ax.lines) < 5000


def test_pyplot_knows_the_figure_and_axes_take_a_panel_each(faithful):
    assert sk.plot(faithful).number in pyplot.get_fignums()
    axes = pyplot.subplots(1, 2)[1]
    sk.plot(faithful, "qq", axes, columns=["waiting", "eruptions"])
    assert [ax.get_ylabel() for ax in axes] == ["waiting", "eruptions"]


def test_names_are_not_mathematics(hostile, tmp_path):
    save_plot(hostile, tmp_path / "groups.png")
    (ax,) = sk.plot(hostile).axes
    texts = ax.title, ax.xaxis.label, *ax.get_legend().get_texts()
    assert not any(text.get_parse_math() for text in texts)


def test_mistakes_are_named(fit, tmp_path):
    for call, message in (
        (lambda: sk.plot(fit, "hazzard"), "did you mean 'hazard'"),
        (lambda: sk.plot(fit, columns="mas"), "did you mean 'mass'"),
        (lambda: sk.plot(fit, colour="red"), "takes columns, not colour"),
        (lambda: sk.plot(fit, ax="left"), "must be Matplotlib axes"),
        (lambda: sk.plot(VALUES), "pass a result or a law"),
        (lambda: save_plot(fit, tmp_path / "fit.doc"), "must end in"),
    ):
        with pytest.raises(sk.DataError, match=message):
            call()
