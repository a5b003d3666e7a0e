import numpy as np
import pyarrow as pa

from facesig_spark.tasks.decoys import drawn


def test_a_query_gets_the_same_decoys_wherever_its_file_lies():
    def of(*ids):
        queries = pa.table(
            {"video_id": ids, "quartets": [20] * len(ids), "persons": [[1]] * len(ids)}
        )
        return drawn(queries, np.full(100, 2.5))

    alone, (_, ids, seeds) = of("clip")[2], of("/in/a.csv\nclip", "/other/a.csv\nclip")
    assert seeds.tolist() == 2 * alone.tolist() and len(set(alone)) == len(alone) > 1
    assert len(ids.unique()) == len(ids)
