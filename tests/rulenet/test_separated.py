import numpy as np

from fastrule.rulenet.symbolic import Base, separated


def test_a_category_is_split_only_between_unrelated_slots():
    inputs = np.array([[0, 3, 1], [1, 4, 2]])  # slots 0 and 2 share a symbol; slot 1 has its own
    members = np.array([[True, False, True, True, False]])
    base = Base(np.array([[0, 0, 1, 0, 0, 0], [0, 2, 0, 0, -1, 1]], np.int32), members)
    rules, members = separated(base, inputs)
    assert rules.tolist() == [[0, 0, 1, 0, 1, 0], [0, 2, 0, 0, -1, 1]]
    assert [row.nonzero()[0].tolist() for row in members] == [[0, 2], [3]]
