import hashlib
import pkgutil

import hypothesis
import pytest
from helpers import NO_HURRY, seeded
from hypothesis import given
from hypothesis import strategies as st

import isowalk as iw
from isowalk import pytest_plugin
from isowalk.verification.families import recipe
from isowalk.verification.families.recipe import members, recipe_of


@pytest.mark.parametrize("name", iw.families.__all__)
def test_members_are_varied_often_small_and_not_from_hypothesis(monkeypatch, name):
    monkeypatch.delattr(recipe, "run_examples")
    family = getattr(iw.families, name)()
    pool = members(family, 120, 0)
    generated = set(pool) - set(recipe_of(family).named())
    assert all(map(recipe_of(family).admits, pool))
    assert len(pool) >= 90
    assert sum(instance.n <= 4 for instance in generated) >= 15
    assert sum(instance.n >= 6 for instance in generated) >= 15
    assert members(family, 30, 1) == members(family, 30, 1) != members(family, 30, 2)


def test_a_seed_gives_the_members_that_it_gave_with_other_versions_of_hypothesis():
    """The digest is the same with 6.130 and 6.179. It changes only if the family does."""
    pool = members(iw.families.trees(), 120, 0)
    listing = repr([(instance.edges.tolist(), instance.weights.tolist()) for instance in pool])
    assert hashlib.sha256(listing.encode()).hexdigest()[:12] == "42c4f497b85a"


@pytest.mark.skipif(hypothesis.__version_info__ < (6, 132), reason="it mixes in no constants of other modules")
def test_the_private_name_of_hypothesis_is_still_there():
    assert callable(pkgutil.resolve_name(recipe.CONSTANTS_HOOK))


def first_elements(instance, rng):
    return range(instance.k)


@pytest.mark.parametrize("family", [iw.families.kdpps(3), iw.families.kdpps(3).filter(lambda each: each.n > 1)])
def test_a_family_inside_given(monkeypatch, tmp_path, family):
    monkeypatch.setattr(pytest_plugin.running, "folder", tmp_path)

    @given(st.just(0))
    @hypothesis.settings(seeded(1), suppress_health_check=[])
    def nested(seed):
        with pytest.raises(iw.VerificationError, match="FAIL"):
            iw.assert_correct(first_elements, family, draws=2000, rng=seed)
        assert (
            iw.falsify(lambda instance: instance.n <= 3, family, examples=5, seconds=NO_HURRY, rng=seed).verdict
            == "survived"
        )

    nested()
