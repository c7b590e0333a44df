import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from stream_nb.sklearn import TextNB
from support import digest, digest_of, sample_events

EVENTS = sample_events(400)
FRAME = pd.DataFrame(EVENTS)
TEXTS, LABELS = FRAME["text"].tolist(), FRAME["label"].tolist()


@pytest.mark.parametrize("X", [TEXTS, np.array(TEXTS), FRAME["text"], FRAME])
def test_cross_validation_takes_lists_arrays_series_and_frames(X):
    scores = cross_val_score(TextNB(), X, LABELS, cv=2, error_score="raise")
    assert scores.min() > 0.7


def test_a_grid_search_over_a_pipeline_finds_the_better_setting():
    pipeline = make_pipeline(ColumnTransformer([("text", "passthrough", ["text"])]), TextNB())
    grid = {"textnb__alpha": [1e6, 1.0]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(FRAME, LABELS).best_params_ == {"textnb__alpha": 1.0}
    assert pickle.loads(pickle.dumps(search)).score(FRAME, LABELS) == search.score(FRAME, LABELS)


def test_partial_fit_goes_on_and_fit_starts_again():
    estimator = TextNB().partial_fit(TEXTS[:1], LABELS[:1], classes=["zzz", *LABELS])
    assert estimator.classes_.tolist() == [*sorted(set(LABELS)), "zzz"]
    assert estimator.predict_proba(["a"]).tolist() == [list(estimator.classes_ == LABELS[0])]
    estimator.set_params(alpha=3).partial_fit(TEXTS[1:], LABELS[1:])
    assert (digest(estimator.model_), estimator.model_.alpha) == (digest_of(EVENTS), 3)
    estimator.fit(["one", "two"], [2, 1])
    assert (estimator.classes_.tolist(), estimator.predict(["one"]).tolist()) == ([1, 2], [2])


def test_mistakes_get_scikit_learns_errors():
    with pytest.raises(NotFittedError):
        TextNB().predict(["hi"])
    with pytest.raises(ValueError, match="continuous"):
        TextNB().fit(["a", "b"], [0.5, 1.5])
    with pytest.raises(TypeError, match="expected text"):
        TextNB().fit(np.array([[1], [2]]), ["a", "b"])


def test_the_library_works_without_scikit_learn_and_the_estimator_names_it():
    code = "import sys; sys.modules['sklearn'] = None; import stream_nb.internals; print('fine')"
    command = [sys.executable, "-c", f"{code}; import stream_nb.sklearn"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.stdout, "pip install 'scikit-learn" in done.stderr) == ("fine\n", True)
