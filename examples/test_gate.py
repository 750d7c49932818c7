from samplers import wilson

import isowalk as iw


def test_wilson_draws_weighted_spanning_trees():
    iw.assert_correct(wilson, iw.families.trees(parallel_edges=True), draws=100_000)
