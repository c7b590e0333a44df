# Each token's part in a score.

cdef double* token_parts(Scorer scorer, Workspace work, Py_ssize_t tokens) except NULL:
    """What each token adds to each class's score, [token, class], for the text just scored.

    A token gets its own pieces, and half of each pair that it belongs to.
    """
    cdef Feature* feature
    cdef Py_ssize_t i, c, left, right, classes = scorer.table.classes
    cdef double part
    cdef double scales[GROUPS]
    cdef double* parts = <double*>work.part_memory.reserve(tokens * classes * sizeof(double))
    memset(parts, 0, tokens * classes * sizeof(double))
    if not (tokens and classes):
        return parts
    for i in range(GROUPS):
        scales[i] = scorer.scale(work, i) * (1 - work.shortness)
    for i in range(work.places if scorer.calibrated else work.count):
        feature = work.placed[i] if scorer.calibrated else work.features + i
        if feature == NULL:
            continue
        right = min(<Py_ssize_t>feature.token, tokens - 1)
        left = min(max(<Py_ssize_t>feature.token - (feature.kind == PAIR), 0), right)
        for c in range(classes):
            if scorer.calibrated:
                part = work.logs[c * work.places + i] * work.amounts[i] * scales[<int>feature.group]
            else:
                part = scorer.likelihood(work, feature, c)
            if work.shortness:
                part += work.shortness * scorer.word_evidence(feature, c)
            parts[left * classes + c] += part / 2
            parts[right * classes + c] += part / 2
    return parts


cdef inline double rounded(double weight) noexcept:
    return rint(weight * 10_000) / 10_000


cdef dict describe(Scorer scorer, Workspace work, list labels, text):
    """An explanation as the programs write it. There must be two classes or more."""
    cdef Tokenizer tokenizer = (<TextReader?>work.odd).tokenizer
    cdef str cleaned = work.odd.prepare(text)
    tokenizer.split(<PyObject*>cleaned, True)
    work.look_up(text, scorer.table)
    scorer.score(work)
    cdef Py_ssize_t i, classes = len(labels), best = highest(work.scores, classes)
    cdef double weight, top = work.scores[best]
    work.scores[best] = -INFINITY
    cdef Py_ssize_t second = highest(work.scores, classes)
    cdef double baseline = top - work.scores[second]
    cdef const double* parts = token_parts(scorer, work, tokenizer.count)
    cdef list words = []
    cdef dict unknown = {}
    cdef Token* token
    cdef const char* spelling
    for i in range(tokenizer.count):
        token = tokenizer.tokens + i
        word, spelling = cleaned[token.begin:token.end], tokenizer.spelling.data + token.start
        weight = parts[i * classes + best] - parts[i * classes + second]
        baseline -= weight
        words.append({"word": word, "weight": rounded(weight)})
        if (token.sort <= EMOJI and scorer.table.find(TOKEN, spelling, token.size) < 0
                and scorer.table.find(NEGATED, spelling, token.size) < 0):
            unknown[spelling[:token.size]] = word
    return {
        "for": labels[best],
        "against": labels[second],
        "baseline": rounded(baseline),
        "words": words,
        "unknown": list(unknown.values()),
    }
