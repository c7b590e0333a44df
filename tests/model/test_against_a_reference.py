"""Any mix of learning, repeats, corrections, forgetting, edits, moves, restarts, rollbacks and
merges leaves the counts that a plain dict says it should.
"""

import itertools
import shutil
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from stream_nb.internals import generations, newest_snapshot
from stream_nb_consumers.model.merge import merge_models
from stream_nb_consumers.model.rollback import roll_back
from stream_nb_consumers.model.store import FolderWriter
from support import digest, digest_of, train, write_lines

LABELS = st.sampled_from("abc")
EXAMPLES = st.tuples(st.sampled_from("123"), st.sampled_from(["good one", "not good"]))
ROWS = st.builds(
    lambda example, label, forget: {"id": example[0], "text": example[1], "label": label} | forget,
    EXAMPLES,
    LABELS,
    st.sampled_from([{}, {}, {"forget": True}]),
)


@dataclass
class Reference:
    labels: dict = field(default_factory=dict)  # by (id, text)
    forgotten: set = field(default_factory=set)  # no edit brings these back
    overruled: dict = field(default_factory=dict)  # nor these labels: corrected or rolled back

    def apply(self, rows, reread=False):
        forgotten_before = set(self.forgotten) if reread else set()
        passed = set()  # of a counted example, one row was overruled; a second one changes it back
        for row in rows:
            key, label = (row["id"], row["text"]), row["label"]
            if row.get("forget"):
                rolled_back = key in self.labels and self.overruled.get(key) == self.labels[key]
                if reread and rolled_back and key not in passed:
                    passed.add(key)
                elif self.labels.pop(key, None):
                    self.forgotten.add(key)
            elif key in forgotten_before or self.labels.get(key) == label:
                continue
            elif reread and key not in self.forgotten | passed and self.overruled.get(key) == label:
                passed |= {key} & self.labels.keys()
            else:
                earlier = self.overruled.pop(key, None)
                if key in self.labels and not reread and earlier != label:
                    self.overruled[key] = earlier or self.labels[key]
                self.labels[key] = label
                self.forgotten.discard(key)

    def skip_to(self, later):
        """Keep this state, though the stream has gone on to a later one."""
        known = self.labels.keys() | self.forgotten | self.overruled.keys()
        self.forgotten |= later.forgotten - known
        self.overruled |= {key: self.labels[key] for key in self.labels.keys() & later.forgotten}
        for key, label in (later.overruled | later.labels).items():
            corrected = key in self.labels and later.labels.get(key) not in (None, self.labels[key])
            if corrected or key not in known | self.forgotten:
                self.overruled[key] = label

    def copy(self):
        return Reference(dict(self.labels), set(self.forgotten), dict(self.overruled))


class Training(RuleBasedStateMachine):
    """Every `train` is a restart: it begins with the folder's newest snapshot."""

    @initialize()
    def start(self):
        self.folder, self.numbers = Path(tempfile.mkdtemp()), itertools.count()
        self.model, self.path = self.new_path(), self.new_path(".jsonl")
        self.reference, self.rows = Reference(), self.fresh_rows()
        self.past = []  # each state that a rollback can return to, the present one last
        self.train(self.rows)

    def teardown(self):
        if hasattr(self, "folder"):
            shutil.rmtree(self.folder)

    def new_path(self, suffix=""):
        return self.folder / f"{next(self.numbers)}{suffix}"

    def fresh_rows(self):
        name = next(self.numbers)
        return [{"id": f"{name}.{n}", "text": f"row {name} {n}", "label": "a"} for n in range(20)]

    def train(self, new_rows, reread=False):
        write_lines(self.path, self.rows)
        train(self.path, model=self.model, keep_latest=1000)
        self.reference.apply(new_rows, reread)
        if new_rows:
            self.past.append(self.reference.copy())

    @rule(rows=st.lists(ROWS, max_size=6))
    def append(self, rows):
        self.rows = self.rows + rows
        self.train(rows)

    @rule(at=st.integers(0, 99), label=LABELS)
    def edit_a_label(self, at, label):
        at %= len(self.rows)
        if self.rows[at]["label"] != label:
            self.rows[at] = self.rows[at] | {"label": label}
            self.train(self.rows, reread=True)

    @rule()
    def prepend(self):
        self.rows = self.fresh_rows() + self.rows
        self.train(self.rows, reread=True)

    @rule()
    def move(self):
        self.path = self.path.rename(self.new_path(".jsonl"))
        self.train([])
        self.past.append(self.reference.copy())  # a generation keeps the new name

    @rule(at=st.integers(0, 99))
    def forget_by_hand(self, at):
        row = self.rows[at % len(self.rows)] | {"forget": True}
        train(write_lines(self.new_path(".jsonl"), [row]), model=self.model, forget=True)
        self.reference.apply([row])
        self.past.append(self.reference.copy())

    @precondition(lambda self: len(self.past) > 1)
    @rule()
    def roll_back(self):
        with closing(FolderWriter(str(self.model))) as folder:
            roll_back(folder, None)
        left = self.past.pop()
        self.past[-1].skip_to(left)
        self.reference = self.past[-1].copy()

    @rule()
    def lose_the_newest_snapshot_and_replay(self):
        rows = self.fresh_rows()
        self.append(rows)
        generations(self.model)[-1].path.unlink()
        train(self.path, model=self.model, keep_latest=1000)

    @rule()
    def merge_with_another(self):
        rows, other, merged = self.fresh_rows(), self.new_path(), self.new_path()
        train(write_lines(self.new_path(".jsonl"), rows), model=other)
        with closing(FolderWriter(str(merged))) as folder:
            merge_models([(str(p), newest_snapshot(p)) for p in (other, self.model)], folder)
        self.reference.apply(rows)
        self.model, self.past = merged, [self.reference.copy()]

    @invariant()
    def counts_are_those_of_the_reference(self):
        kept = [
            {"text": text, "label": label} for (_, text), label in self.reference.labels.items()
        ]
        assert digest(self.model) == digest_of(kept)


TestTraining = Training.TestCase
TestTraining.settings = settings(max_examples=30, stateful_step_count=14)
