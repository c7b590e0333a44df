# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
"""The hot loop: document to features to counts or scores. Callers hold a lock around each call."""

cimport cython
from libc.math cimport INFINITY, exp, isfinite, log, pow, sqrt, sqrtf
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcmp, memcpy, memmove, memset, strlen

cdef extern from "Python.h":
    void* PyList_GET_ITEM(object, Py_ssize_t)
    str PyUnicode_FromObject(object)
    void* PyUnicode_DATA(object)
    bint PyUnicode_IS_ASCII(object)
    int PyUnicode_KIND(object)
    Py_ssize_t PyUnicode_GET_LENGTH(object)
    Py_UCS4 PyUnicode_READ(int, const void*, Py_ssize_t)

import html
import os
import re
import reprlib
import sys
import unicodedata

import numpy as np

include "native/hashing.pxi"
include "native/tokens.pxi"
include "native/features.pxi"
include "native/table.pxi"
include "native/scoring.pxi"
include "native/ledger.pxi"

CLASS = np.dtype([
    (name, "<f8") for name in ("examples", "weight", "total", "budget", "prior", "bias", "slope")
])

cpdef enum:  # what can be asked about a document
    LABEL
    PROBABILITIES
    LOG_LIKELIHOODS
    ASSESSMENT  # the label, the probabilities, and whether any of the words is known


@cython.final
cdef class Kernel(Scorer):
    """A table of counts with its classes. `Counts` decides when to evict and to calibrate."""

    cdef readonly list labels
    cdef readonly dict columns
    cdef readonly object classes  # the array behind `stats`
    cdef public Py_ssize_t max_features
    cdef public Py_ssize_t countdown  # updates until the calibration is due, whatever the budgets
    cdef public double threshold  # a text enters the calibration sample if its draw is below this
    cdef readonly list drawn  # (text, label, weight, draw) for those, until Python takes them
    cdef public bint stale  # the calibration is due

    cdef Reader ahead  # in a batch, holds the next document

    def __init__(self, Reader reader not None, Reader ahead not None):
        self.reader, self.table, self.scratch, self.grid = reader, Table(), Buffer(), Buffer()
        self.ahead = ahead
        reader.index = ahead.index = self.table.index
        self.labels, self.columns, self.drawn = [], {}, []
        self.stats = self.classes = np.zeros(0, CLASS)
        self.alpha = self.unit = self.prior_power = 1
        self.max_features = self.countdown = sys.maxsize

    def add_class(self, label):
        self.table.add_column()
        self.columns[label] = len(self.labels)
        self.labels = [*self.labels, label]
        self.stats = self.classes = np.append(self.classes, np.zeros(1, CLASS))

    def drop_class(self, label):
        column = self.columns[label]
        self.table.drop_column(column)
        self.labels = self.labels[:column] + self.labels[column + 1:]
        self.columns = {label: column for column, label in enumerate(self.labels)}
        self.stats = self.classes = np.delete(self.classes, column)

    cdef inline int look_up(self, document) except -1:
        self.reader.read(document)
        self.table.guess(self.reader)
        self.table.confirm(self.reader)
        return 0

    cdef int look_up_in_turn(self, list documents, Py_ssize_t i, bint first) except -1:
        """`look_up` for a batch: while one document's rows are on their way, the next is read."""
        cdef const char* later
        cdef int line
        if first:
            self.ahead.read(documents[i])
        self.reader, self.ahead = self.ahead, self.reader
        self.table.guess(self.reader)
        if i + 2 < len(documents):
            later = <const char*>PyList_GET_ITEM(documents, i + 2)
            for line in range(4):  # of the cache: enough for a tweet
                prefetch(later + 64 * line)
        if i + 1 < len(documents):
            self.ahead.read(documents[i + 1])
        self.table.confirm(self.reader)
        return 0

    cdef inline void account(self, Py_ssize_t column, int sign, double weight, double total) noexcept:
        cdef Class* stats = &self.stats[column]
        stats.examples += sign
        stats.weight = max(stats.weight + sign * weight, 0)
        stats.total = max(stats.total + sign * total, 0)
        if self.calibrated:
            stats.budget -= weight
            self.countdown -= 1
            self.stale |= stats.budget <= 0 or self.countdown <= 0

    cdef bint count(self, document, Py_ssize_t column, double weight) except -1:
        cdef double draw
        self.account(column, 1, weight, self.table.add(self.reader, column, weight))
        if self.calibrated:
            draw = hash_text(as_text(document), 0) / 2.0 ** 64 / weight
            if draw < self.threshold:
                self.drawn.append((document, self.labels[column], weight, draw))
        return self.stale or self.table.size > self.max_features

    def learn_one(self, document, label, double weight):
        """Count a document of a known class. True if there is upkeep to do."""
        cdef Py_ssize_t column = self.columns[label]
        self.look_up(document)
        return self.count(document, column, weight) or len(self.drawn) > 0

    def learn(self, list documents, list labels, Py_ssize_t start, Py_ssize_t stop, list guesses):
        """Count documents until a new class comes or upkeep is due; return where it stopped.

        If `guesses` is a list, it gets the label and probability predicted just before each.
        """
        cdef Py_ssize_t i, best
        if not 0 <= start <= stop <= min(len(documents), len(labels)):
            raise IndexError("the range lies outside the batch")
        for i in range(start, stop):
            prefetch(PyList_GET_ITEM(labels, min(i + 2, stop - 1)))
            column = self.columns.get(labels[i])
            if column is None:
                return i
            self.look_up_in_turn(documents, i, i == start)
            if guesses is not None:
                best = self.decide()
                guesses.append((self.labels[best], self.terms[best].score))
            if self.count(documents[i], column, 1):
                return i + 1
        return stop

    def holds(self, document, label, double weight):
        """Whether the class has at least this document's counts."""
        cdef Py_ssize_t column = self.columns[label]
        self.look_up(document)
        return self.table.holds(self.reader, column, weight)

    def unlearn(self, document, label, double weight):
        cdef Py_ssize_t column = self.columns[label]
        self.look_up(document)
        self.account(column, -1, weight, self.table.subtract(self.reader, column, weight))

    cdef dict scores(self):
        return {label: self.terms[c].score for c, label in enumerate(self.labels)}

    cdef answer(self, int question):
        """About the document that has been looked up."""
        if question == LOG_LIKELIHOODS:
            self.joint()
            return self.scores()
        cdef Py_ssize_t best = self.choose() if question == LABEL else self.decide()
        if question == PROBABILITIES:
            return self.scores()
        label = None if best < 0 else self.labels[best]
        return label if question == LABEL else (label, self.scores(), self.knows_words)

    def ask(self, document, int question):
        self.look_up(document)
        return self.answer(question)

    def ask_each(self, list documents, int question):
        cdef Py_ssize_t i
        cdef list answers = []
        for i in range(len(documents)):
            self.look_up_in_turn(documents, i, i == 0)
            answers.append(self.answer(question))
        return answers

    def leave_one_out(self, dict sample):
        """Score each (text, label): (weight, draw) as if it had not been learned.

        Returns the evidence [group, class, text], the known features, and the true class.
        """
        cdef Py_ssize_t i = 0, turn, c, group, own
        cdef double weight
        evidence = np.empty((GROUPS, self.table.classes, len(sample)))
        known, truth = np.empty(len(sample)), np.empty(len(sample), np.intp)
        cdef double[:, :, ::1] evidence_out = evidence
        cdef double[::1] known_out = known
        cdef Py_ssize_t[::1] truth_out = truth
        cdef list texts = [text for text, _ in sample]
        for turn, ((_, label), (weight, _)) in enumerate(sample.items()):
            own = self.columns[label]
            self.look_up_in_turn(texts, turn, turn == 0)
            self.weigh(own, weight)
            # A class's only example says nothing of how well the class is recognised.
            if self.known and self.stats[own].weight > weight * (1 + DUST):
                known_out[i], truth_out[i] = self.known, own
                for c in range(self.table.classes):
                    for group in range(GROUPS):
                        evidence_out[group, c, i] = self.terms[c].evidence[group]
                i += 1
        return evidence[:, :, :i], known[:i], truth[:i]

    def contributions(self, text, Py_ssize_t tokens):
        """What each token adds to each class's score, [token, class]. A pair's share is halved."""
        cdef Feature* feature
        cdef Py_ssize_t i, c, left, right, classes = self.table.classes
        cdef double part
        result = np.zeros((tokens, classes))
        cdef double[:, :] out = result
        self.look_up(text)
        if self.decide() < 0 or not tokens:
            return result
        for i in range(self.places if self.calibrated else self.reader.count):
            feature = self.placed[i] if self.calibrated else self.reader.features + i
            if feature == NULL:
                continue
            right = min(<Py_ssize_t>feature.token, tokens - 1)
            left = min(max(<Py_ssize_t>feature.token - (feature.kind == PAIR), 0), right)
            for c in range(classes):
                if self.calibrated:
                    part = self.logs[c * self.places + i] * self.amounts[i] * self.scale(feature.group)
                else:
                    part = self.likelihood(feature, c)
                out[left, c] += part / 2
                out[right, c] += part / 2
        return result

    def row(self, bytes name):
        """The counts of one stored feature, or None."""
        cdef Buffer padded = Buffer()
        cdef char* at = padded.reserve(len(name) + 1)
        memcpy(at, <const char*>name, len(name) + 1)
        cdef uint64_t hash = hash_name(at[0], at + 1, max(len(name) - 1, 0))
        cdef Py_ssize_t row = self.table.index.find(hash, self.table.rows.data, self.table.stride)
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
