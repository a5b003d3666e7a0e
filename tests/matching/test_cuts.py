"""The second score, on turns of speech as a poor diariser would give them."""

import numpy as np
import pytest
from footage import part, signatures, spliced
from judging import LENIENT, accepted, bounds, copies
from patterns import diarised, meeting

from facesig_spark.matching.score.alignment import Reference
from facesig_spark.matching.score.assignment import by_name
from facesig_spark.matching.score.chance import describe
from facesig_spark.matching.score.neighbours import SURROUNDINGS, neighbours
from facesig_spark.matching.segments import Line

MEETINGS = [meeting(seed) for seed in range(20)]


def test_a_poor_diarisers_copies_are_found_and_its_other_meetings_are_not():
    queries = [diarised(part(meeting(seed), 300, 480), seed) for seed in range(60)]
    found = accepted(queries, MEETINGS, max_evalue=LENIENT)
    assert (found["query"] == found.video).all() and len(found) >= 18
    assert found.offset.tolist() == pytest.approx([300] * len(found), abs=0.3)


def test_a_long_copy_by_cuts_ends_where_the_cuts_stop_agreeing():
    query = spliced(part(MEETINGS[3], 0, 700), part(meeting(99), 700, 1300, at=700))
    assert bounds(copies(diarised(query), MEETINGS)) == pytest.approx([0, 700], abs=40)


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_and_rates_are_those_of_a_plain_comparison(seed):
    query, video = meeting(seed, 20).round(3), meeting(50 + seed, 60).round(3)
    sides, line = (signatures(query), signatures(video)), Line(40.0, 1.04, 0.0, 1e4)
    reference = Reference(sides[1], 0, 0.0, 1e4, by_name(sides[0], 0, sides[1], 0))
    near = neighbours(describe(sides[0], 0), reference, line, 2.0)

    edges = query.melt("person", ["start", "end"]).sort_values("value")[1:-1]
    assert near.edges["time"] == pytest.approx(edges.value.to_numpy())
    for index, (person, kind, time) in enumerate(edges.itertuples(index=False)):
        apart, is_own = video[kind] - 40 - 1.04 * time, video.person == person
        rates = np.maximum(0, SURROUNDINGS - abs(apart)) / SURROUNDINGS**2
        own = slice(near.first[index], near.first[index + 1])
        assert near.residual[own] == pytest.approx(apart[abs(apart) < 2].to_numpy(), abs=1e-4)
        assert near.is_own[own].tolist() == is_own[abs(apart) < 2].tolist()
        assert near.edges[["own_rate", "any_rate"]][index].tolist() == pytest.approx(
            (rates[is_own].sum(), rates.sum()), abs=1e-4
        )
