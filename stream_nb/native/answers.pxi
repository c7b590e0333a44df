# Scores to what callers get: labels, probabilities and reasons for abstaining.

cpdef enum:  # what can be asked about a document
    LABEL
    PROBABILITIES
    LOG_LIKELIHOODS


cdef inline Py_ssize_t highest(const double* scores, Py_ssize_t classes) noexcept nogil:
    """The first of the best classes, or -1 if there is no class."""
    cdef Py_ssize_t c, best = 0 if classes else -1
    for c in range(1, classes):
        if scores[c] > scores[best]:
            best = c
    return best


cdef Py_ssize_t softmax(double* scores, Py_ssize_t classes) noexcept nogil:
    """Turn log-odds into probabilities, in place; return the likeliest class."""
    cdef Py_ssize_t c, best = highest(scores, classes)
    cdef double total = 0, top = scores[best] if classes else 0
    for c in range(classes):
        scores[c] = exp(scores[c] - top)
        total += scores[c]
    for c in range(classes):
        scores[c] /= total
    return best


cdef inline dict by_label(list labels, const double* scores):
    return {label: scores[c] for c, label in enumerate(labels)}


cdef answer(list labels, double* scores, int question):
    if question == LABEL:
        return labels[highest(scores, len(labels))] if labels else None
    if question == PROBABILITIES:
        softmax(scores, len(labels))
    return by_label(labels, scores)


def answer_each(list labels, double[:, ::1] scores, int question):
    """An answer for each row of `scores`, which are overwritten."""
    cdef Py_ssize_t i
    if scores.shape[1] != len(labels):
        raise ValueError("the scores do not fit the labels")
    return [answer(labels, &scores[i, 0], question) for i in range(scores.shape[0])]


def assess_each(list labels, double[:, ::1] scores, const unsigned char[::1] knows_words,
                const double[::1] thresholds, bint warming_up):
    """Labels, confidences, probabilities and reasons, as four lists. `scores` are overwritten."""
    cdef Py_ssize_t i, best, classes = len(labels)
    cdef list chosen = [], confidences = [], probabilities = [], reasons = []
    if not scores.shape[1] == classes == thresholds.shape[0] or scores.shape[0] != knows_words.shape[0]:
        raise ValueError("the scores do not fit the labels")
    for i in range(scores.shape[0]):
        best = softmax(&scores[i, 0], classes)
        if warming_up or best < 0:
            reason = "warming_up"
        elif not knows_words[i]:
            reason = "no_known_words"
        else:
            reason = "low_confidence" if scores[i, best] < thresholds[best] else None
        chosen.append(labels[best] if reason is None else None)
        confidences.append(0.0 if best < 0 else scores[i, best])
        probabilities.append(by_label(labels, &scores[i, 0]))
        reasons.append(reason)
    return chosen, confidences, probabilities, reasons
