import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from loadprint.methods.patterns.shapes import day_shapes, fit_shapes, misfit, nearest
from loadprint.methods.patterns.words import describe_days, describe_weeks
from tests.helpers import simulated


def day(base, *spells):
    """A day at ``base``, and at ``level`` in each (start, end, level)."""
    hours = np.full(24, float(base))
    for start, end, level in spells:
        hours[np.arange(start, end) % 24] = level
    return hours


KINDS = np.array(
    [
        day(0.2, (8, 17, 1)),
        day(0.6, (18, 22, 1)),
        day(0.1, (19, 30, 1)),
        day(0.3, (6, 9, 0.9), (17, 21, 1)),
        day(1),
        day(0.2, (3, 8, 1)),
    ]
)


def planted(count, n_days=3000, noise=0.15):
    rng = np.random.default_rng(count)
    truth = rng.integers(count, size=n_days)
    sizes = rng.lognormal(0, 2, (n_days, 1))
    return day_shapes(KINDS[truth] * sizes * rng.lognormal(0, noise, (n_days, 24))), truth


def test_a_shape_has_a_root_mean_square_of_one_and_zeros_stay_zeros():
    shapes = day_shapes(np.array([[1, 7], [0, 0], [1e30, 7e30]], np.float32))
    np.testing.assert_allclose(shapes, [[0.2, 1.4], [0, 0], [0.2, 1.4]], rtol=1e-6)


@pytest.mark.parametrize("count", range(1, 7))
def test_the_planted_number_of_shapes_is_found_whatever_the_days_sizes(count):
    shapes, truth = planted(count)
    centres = fit_shapes(shapes)
    assert len(centres) == count
    assert adjusted_rand_score(truth, nearest(shapes, centres)) > 0.95


@pytest.mark.parametrize("n_days", [7, 14, 31])
def test_a_few_noisy_days_are_not_a_shape_each(n_days):
    assert len(fit_shapes(planted(1, n_days, noise=0.5)[0])) <= 2
    assert len(fit_shapes(planted(2, n_days)[0])) == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_but_very_unlike_shape_is_found(seed):
    shapes, _ = planted(2, 60_000, noise=0.05)
    rare = day_shapes(np.tile(day(0, (0, 1, 1)), (10, 1)))
    centres = fit_shapes(np.vstack([shapes, rare]), 3, seed)
    np.testing.assert_allclose(centres[2], rare[0], atol=1e-4)


@pytest.mark.parametrize("count", [4, 10])
def test_inertia_is_that_of_scikit_learn(count):
    shapes = day_shapes(simulated(120, 112)[0].values)
    peer = KMeans(count, n_init=3, random_state=0).fit(shapes)
    assert misfit(shapes, peer.cluster_centers_).sum() == pytest.approx(peer.inertia_, rel=1e-3)
    assert misfit(shapes, fit_shapes(shapes, count)).sum() < 1.02 * peer.inertia_


@given(
    arrays(np.float32, st.tuples(st.integers(1, 30), st.just(24)), elements=st.integers(0, 5)),
    st.none() | st.integers(1, 40),
)
def test_any_days_give_used_shapes_commonest_first_with_distinct_words(values, count):
    shapes = day_shapes(values)
    centres = fit_shapes(shapes, count)
    sizes = np.bincount(nearest(shapes, centres), minlength=len(centres))
    assert 1 <= len(centres) <= (count or 12)
    assert sizes.min() > 0
    assert len(set(describe_days(centres))) == len(centres)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (KINDS[0], "daytime load 08:00-17:00, low base"),
        (KINDS[1], "evening peak 18:00-22:00, high base"),
        (KINDS[2], "overnight load 19:00-06:00, low base"),
        (KINDS[3], "morning and evening peaks 06:00-09:00 and 17:00-21:00, medium base"),
        (KINDS[4], "flat"),
        (
            day(0.2, (6, 16, 0.9), (19, 21, 1)),
            "daytime load 06:00-16:00 and evening peak 19:00-21:00, low base",
        ),
        (day(0.4, (23, 27, 1)), "night peak 23:00-03:00, medium base"),
        (day(0.5, (10, 15, 0), (19, 21, 1)), "midday dip, evening peak at 19:00, low base"),
        (
            day(0.2, (8, 23, 0.7), (20, 21, 1)),
            "day and evening load 08:00-23:00, evening peak at 20:00, low base",
        ),
        (
            day(0.1, (2, 3, 0.9), (10, 11, 1), (18, 19, 0.9)),
            "several peaks, the highest at 10:00, low base",
        ),
    ],
)
@pytest.mark.parametrize("per_hour", [1, 4])
def test_shapes_are_put_into_words(shape, words, per_hour):
    assert describe_days(np.repeat(shape, per_hour)[None]) == (words,)


def test_like_shapes_are_told_apart_by_their_base_and_twins_by_number():
    shapes = np.array([day(base, (8, 17, 1)) for base in (0.1, 0.2, 0.2, 0.7)])
    assert [words.split(", ")[1] for words in describe_days(shapes)] == [
        "base 10% of peak",
        "base 20% of peak (2)",
        "base 20% of peak (3)",
        "high base",
    ]


def test_weeks_say_how_the_weekend_differs():
    weeks = np.array([np.r_[KINDS[4], level * KINDS[4]] for level in (0.3, 0.8, 1, 1.4)])
    assert describe_weeks(weeks) == tuple(
        f"flat; {how} at weekends" for how in ("quiet", "less", "as much", "busier")
    )
