# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
"""The hot loop: document to features to counts or scores. Callers hold the lock, or pass it."""

cimport cython
from cpython.object cimport PyObject
from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_get_thread_ident, PyThread_release_lock, PyThread_type_lock,
)
from libc.math cimport INFINITY, exp, isfinite, log, pow, rint, sqrt, sqrtf
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memmove, memset, strlen

cdef extern from "Python.h":
    PyObject** PySequence_Fast_ITEMS(object)
    str PyUnicode_FromObject(object)
    # A string never changes, so these are safe without the GIL while someone holds a reference.
    void* PyUnicode_DATA(PyObject*) nogil
    bint PyUnicode_IS_ASCII(PyObject*) nogil
    int PyUnicode_KIND(PyObject*) nogil
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject*) nogil
    uint32_t PyUnicode_READ(int, const void*, Py_ssize_t) nogil

import html
import os
import re
import reprlib
import sys
import unicodedata

import numpy as np

include "native/memory.pxi"
include "native/hashing.pxi"
include "native/characters.pxi"
include "native/links.pxi"
include "native/tokens.pxi"
include "native/features.pxi"
include "native/dicts.pxi"
include "native/table.pxi"
include "native/workspace.pxi"
include "native/scoring.pxi"
include "native/answers.pxi"
include "native/explaining.pxi"
include "native/lock.pxi"
include "native/receipts.pxi"
include "native/ledger.pxi"

cdef enum:
    DRAWN_AT_ONCE = 256  # texts that may wait to enter the calibration sample
    WORTH_RELEASING_GIL = 64  # documents; for fewer, waiting to get it back costs more than the work


@cython.final
cdef class Kernel(Scorer):
    """A table of counts with its classes. `CountTable` decides when to evict and to calibrate."""

    cdef readonly Reader reader
    cdef readonly list labels  # replaced, never changed, so a caller may keep it
    cdef readonly dict columns
    cdef readonly object classes  # the array behind `stats`
    cdef public Py_ssize_t max_features
    cdef public Py_ssize_t countdown  # updates until the calibration is due, whatever the budgets
    cdef public double threshold  # a text enters the calibration sample if its draw is below this
    cdef readonly list drawn  # (text, label, weight, draw) for those, until Python takes them
    cdef public bint stale  # the calibration is due

    cdef Workspace work  # of the thread that holds the mutex

    def __init__(self, Reader reader not None):
        self.reader, self.table, self.drawn = reader, Table(), []
        self.work = Workspace(reader, self.table.index)
        self.set_classes([], np.zeros(0, CLASS))
        self.alpha = self.unit = self.prior_power = 1
        self.max_features = self.countdown = sys.maxsize

    cdef set_classes(self, list labels, classes):
        cdef Class[::1] stats = classes
        self.labels, self.classes, self.stats = labels, classes, &stats[0]
        self.columns = {label: column for column, label in enumerate(labels)}

    def add_class(self, label):
        self.table.add_column()
        self.set_classes([*self.labels, label], np.append(self.classes, np.zeros(1, CLASS)))

    def drop_class(self, label):
        column = self.columns[label]
        self.table.drop_column(column)
        self.set_classes(self.labels[:column] + self.labels[column + 1:], np.delete(self.classes, column))

    def relabel(self, old, new):
        labels = list(self.labels)
        labels[self.columns[old]] = new
        self.set_classes(labels, self.classes)

    cdef inline void account(self, Py_ssize_t column, int sign, double weight, double total) noexcept:
        cdef Class* stats = self.stats + column
        stats.examples += sign
        stats.weight = max(stats.weight + sign * weight, 0)
        stats.total = max(stats.total + sign * total, 0)
        if self.calibrated:
            stats.budget -= weight
            self.countdown -= 1
            self.stale |= stats.budget <= 0 or self.countdown <= 0

    cdef bint count(self, document, Py_ssize_t column, double weight) except -1:
        """Count the document that has been looked up. True if a fit or an eviction is due."""
        cdef double draw, total = self.table.add(self.work.features, self.work.count, column, weight)
        self.account(column, 1, weight, total)
        if self.calibrated:
            draw = hash_text(as_text(document), 0) / 2.0 ** 64 / weight
            if draw < self.threshold:
                self.drawn.append((document, self.labels[column], weight, draw))
        return self.stale or self.table.size > self.max_features

    def learn_one(self, document, label, Lock lock not None, Receipts receipts, maintain):
        """Count a document, unless its class is new: then return False.

        This is a whole single call, lock and all, as each step would cost more in Python.
        `maintain` is called when there is sampling, evicting or fitting to do.
        """
        lock.acquire()
        try:
            column = self.columns.get(label)
            if column is None:
                return False
            self.work.look_up(document, self.table)
            due = self.count(document, column, 1)
            if receipts is not None:
                receipts.add(document, label)
            if due or len(self.drawn) >= DRAWN_AT_ONCE:
                maintain()
            return True
        finally:
            lock.release()

    def learn(self, list documents, list labels, list weights, list guesses):
        """Count documents until a new class comes or upkeep is due; return how many were counted.

        With `weights`, the heaviest event so far says what time it is. If `guesses` is a list, it
        gets the label and probability predicted just before each document.
        """
        cdef Py_ssize_t i, best
        cdef double weight = 1
        if len(documents) != len(labels) or weights is not None and len(weights) != len(labels):
            raise ValueError("the batch's lists differ in length")
        cdef list columns = [self.columns.get(label) for label in labels]
        cdef list prepared = self.reader.prepare_each(documents)
        for i in range(len(prepared)):
            if columns[i] is None:
                return i
            self.work.look_up_in_turn(PySequence_Fast_ITEMS(prepared), i, len(prepared), self.table)
            if weights is not None:
                weight = weights[i]
                self.unit = max(self.unit, weight)
            if guesses is not None:
                self.score(self.work)
                best = softmax(self.work.scores, self.table.classes)
                guesses.append((self.labels[best], self.work.scores[best]))
            if self.count(documents[i], columns[i], weight):
                return i + 1
        return len(prepared)

    def holds(self, document, label, double weight):
        """Whether the class has at least this document's counts."""
        cdef Py_ssize_t column = self.columns[label]
        self.work.look_up(document, self.table)
        return self.table.holds(self.work.features, self.work.count, column, weight)

    def unlearn(self, document, label, double weight, double negligible):
        cdef Py_ssize_t column = self.columns[label]
        self.work.look_up(document, self.table)
        total = self.table.subtract(self.work.features, self.work.count, column, weight, negligible)
        self.account(column, -1, weight, total)

    def ask(self, document, int question):
        self.work.look_up(document, self.table)
        if question == LOG_LIKELIHOODS:
            self.set_up(self.work)
            self.joint(self.work)
        else:
            self.score(self.work)
        return answer(self.labels, self.work.scores, question)

    def score_each(self, list documents, Reading reading=None, bint joint=False):
        """The log-odds [document, class], and whether each document has a known word.

        It works without the GIL. With `reading` it lets other readers in meanwhile, and the model
        may have changed by the time it returns.
        """
        cdef list prepared = self.reader.prepare_each(documents)
        cdef PyObject** items = PySequence_Fast_ITEMS(prepared)
        cdef Py_ssize_t count = len(prepared)
        scores, knows_words = np.empty((count, self.table.classes)), np.empty(count, np.uint8)
        cdef double[:, ::1] scores_out = scores
        cdef unsigned char[::1] knows_out = knows_words
        if count < WORTH_RELEASING_GIL:
            self.score_into(self.work, items, count, joint, &scores_out[0, 0], &knows_out[0])
            return scores, knows_words
        cdef Workspace work = Workspace(self.reader, self.table.index)
        if reading is not None:
            reading.lock.step_aside()
        try:
            with nogil:
                self.score_into(work, items, count, joint, &scores_out[0, 0], &knows_out[0])
        finally:
            if reading is not None:
                reading.lock.step_back()
        return scores, knows_words

    cdef int score_into(self, Workspace work, PyObject** documents, Py_ssize_t count, bint joint,
                        double* scores, unsigned char* knows_words) except -1 nogil:
        cdef Py_ssize_t i, c, classes = self.table.classes
        self.set_up(work)
        for i in range(count):
            work.look_up_in_turn(documents, i, count, self.table)
            if joint:
                self.joint(work)
            else:
                self.score_again(work)
            knows_words[i] = work.knows_words
            for c in range(classes):
                scores[i * classes + c] = work.scores[c]
        return 0

    def log_priors(self):
        """The part of each class's log-odds that no text changes, less a constant."""
        return np.array([log(self.prior(c)) for c in range(self.table.classes)])

    def leave_one_out(self, list sample):
        """Score each (text, label, weight, draw) as if it had not been learned.

        Returns, for those that can be scored: the evidence [group, class, text], the known
        features, the true class, and the place in `sample`.
        """
        cdef Py_ssize_t i = 0, turn, c, group, own, count = len(sample)
        cdef double weight
        cdef Workspace work = self.work
        evidence = np.empty((GROUPS, self.table.classes, count))
        known, truth, places = np.empty(count), np.empty(count, np.intp), np.empty(count, np.intp)
        cdef double[:, :, ::1] evidence_out = evidence
        cdef double[::1] known_out = known
        cdef Py_ssize_t[::1] truth_out = truth, places_out = places
        cdef list columns = [self.columns[example[1]] for example in sample]
        cdef list texts = self.reader.prepare_each([example[0] for example in sample])
        for turn in range(count):
            own, weight = columns[turn], sample[turn][2]
            work.look_up_in_turn(PySequence_Fast_ITEMS(texts), turn, count, self.table)
            self.weigh(work, own, weight)
            # A class's only example says nothing of how well the class is recognised.
            if work.known and self.stats[own].weight > weight * (1 + DUST):
                known_out[i], truth_out[i], places_out[i] = work.known, own, turn
                for c in range(self.table.classes):
                    for group in range(GROUPS):
                        evidence_out[group, c, i] = work.terms[c].evidence[group]
                i += 1
        return evidence[:, :, :i], known[:i], truth[:i], places[:i]

    def contributions(self, text, Py_ssize_t tokens):
        """What each of a text's tokens adds to each class's log-odds, [token, class]."""
        self.work.look_up(text, self.table)
        self.score(self.work)
        cdef const char* parts = <const char*>token_parts(self, self.work, tokens)
        copy = parts[:tokens * self.table.classes * sizeof(double)]
        return np.frombuffer(copy).reshape(tokens, self.table.classes)

    def describe_each(self, list texts):
        if self.table.classes < 2:
            raise ValueError("an explanation compares two classes")
        return [describe(self, self.work, self.labels, text) for text in texts]

    def row(self, bytes name):
        """The counts of one stored feature, or None."""
        cdef Buffer padded = Buffer()
        cdef char* at = padded.reserve(len(name) + 1)
        memcpy(at, <const char*>name, len(name) + 1)
        cdef Py_ssize_t row = self.table.find(at[0], at + 1, max(len(name) - 1, 0))
        return None if row < 0 else [self.table.counts(row)[c] for c in range(self.table.classes)]

    def view(self):
        """The counts [feature, class], valid only until the next call."""
        return self.table.view()

    def spellings(self):
        return self.table.spellings()

    def keep(self, wanted):
        """Remove the features whose row of `view` is not wanted."""
        if wanted.shape != (self.table.size,) or self.table.used != self.table.size:
            raise ValueError("the mask does not fit the table")
        self.table.keep(wanted.view(np.uint8))

    def absorb(self, names, sizes, counts, list labels):
        """Add exported counts, whose classes exist here."""
        self.table.absorb(names, sizes, counts, np.array([self.columns[label] for label in labels], np.intp))
