import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score

from fastrule.inputs import InputError
from fastrule.rulenet.estimator import RuleNet
from fastrule.rules import figure_2_task
from fastrule.rules.pairs import join_strings

TRAIN = figure_2_task(0).train
X, Y = (join_strings(side, TRAIN.symbols, "") for side in (TRAIN.inputs, TRAIN.outputs))
FORMS = {
    "strings": list,
    "spaced": lambda rows: [" ".join(symbol * 2 for symbol in row) for row in rows],
    "lists": lambda rows: [list(row) for row in rows],
    "string array": np.array,
    "number array": lambda rows: np.array([list(map(ord, row)) for row in rows]),
    "series": pd.Series,
    "frame": lambda rows: pd.DataFrame(map(list, rows), columns=list("pqrs")),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_predictions_come_in_the_form_of_y(form):
    net = RuleNet(random_state=0).fit(form(X), form(Y))
    predicted = net.predict(form(X))
    assert type(predicted) is type(form(Y)) and np.array_equal(predicted, form(Y))
    assert net.score(form(X), form(Y)) == 1


def test_unseen_symbols_are_copied_and_uncovered_inputs_reported():
    net = RuleNet(random_state=0).fit(X, Y)
    assert net.predict(["hédk", "????"]) == ["khéh", None]
    assert (net.which_rule(["hédk", "????"]) >= 0).tolist() == [True, False]


def test_labels_and_reordered_columns():
    frame = FORMS["frame"](X)
    labels = np.where(frame["p"].isin(["a", "b", "c"]), "yes", "no")
    assert np.array_equal(RuleNet(random_state=0).fit(frame, labels).predict(frame[list("srqp")]), labels)


def test_model_selection():
    assert cross_val_score(RuleNet(random_state=0), X, Y, cv=3).min() > 0.9
    grid = GridSearchCV(RuleNet(random_state=0), {"learning_rate": [0, 0.3]}, cv=2).fit(X, Y)
    assert grid.best_params_ == {"learning_rate": 0.3}


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["ab", "abc"], "row 2"),
        ([["a"], [None]], "missing"),
        (["ab", None], "row 2"),
        ([], "no rows"),
        (["ab"], "rows"),
    ],
)
def test_bad_rows_are_named(inputs, message):
    with pytest.raises(InputError, match=message):
        RuleNet().fit(inputs, ["x", "y"])
