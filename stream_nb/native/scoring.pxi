# Counts to scores. docs/method.md has a worked example. In plain terms, for a class c:
#
#     likelihood(w, c) = (n(w,c) + alpha(c)) / (n(c) + alpha(c) * |V|)
#     joint(c) = log P(c) + sum(count(w) * log likelihood(w, c) for w in document)
#
# The code takes the denominator out of the sum, so that a feature costs one multiplication:
#
#     log likelihood(w, c) = floor(c) + log(1 + n(w,c) * gain(c))
#     gain(c) = 1 / alpha(c),  floor(c) = -log(n(c) / alpha(c) + |V|)
#
# tests/oracle.py is the plain form in Python, and the tests hold the two together.

cdef double TINY = 1e-200  # stands in for a weight that has decayed to nothing
cdef double WORD_SMOOTHING = 1  # imagined examples of a word, spread over the classes as all are

cdef enum:
    SHORT = 3  # distinct tokens in the longest text that counts as short

cdef struct Class:  # the same fields as CLASS
    double examples  # documents now counted
    double weight  # the same, decayed
    double total  # the sum of the class's column
    double budget  # weight that may come or go before the calibration is fitted again
    double prior  # the prior that the user gave
    double bias, slope  # calibration: a constant, and a term for the length of the text

CLASS = np.dtype([
    (name, "<f8") for name in ("examples", "weight", "total", "budget", "prior", "bias", "slope")
])

cdef extern from *:
    """
    typedef float four_floats __attribute__((vector_size(16), aligned(4)));
    /* Compilers will not reorder a sum to vectorise it. `count` is a multiple of four. */
    static inline double dot(const float *a, const float *b, Py_ssize_t count) {
        four_floats sums = {0};
        for (Py_ssize_t i = 0; i < count; i += 4)
            sums += *(const four_floats *)(a + i) * *(const four_floats *)(b + i);
        return (sums[0] + sums[2]) + (sums[1] + sums[3]);
    }
    /* Built twice, and chosen at start by what the processor has. Both give the same bits. */
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    __attribute__((target_clones("avx2", "default")))
    #endif
    static void take_logs(float *, float *, float *, Py_ssize_t, float, float);
    """
    double dot(const float*, const float*, Py_ssize_t) noexcept nogil


cdef inline float quick_log(float x) noexcept nogil:
    """log(x) for x >= 1, to a relative 1e-7. Unlike libm's, a loop of these is vectorised."""
    cdef int32_t bits
    memcpy(&bits, &x, 4)
    cdef int32_t exponent = (bits - 0x3F3504F3) >> 23  # leaves x between sqrt(1/2) and sqrt(2)
    bits -= exponent << 23
    memcpy(&x, &bits, 4)
    cdef float s = (x - <float>1) / (x + <float>1), q = s * s  # log x = 2 artanh s
    return <float>exponent * <float>0.69314718056 + s * (
        <float>2 + q * (<float>(2.0 / 3) + q * (<float>(2.0 / 5) + q * <float>(2.0 / 7)))
    )


cdef void take_logs "take_logs"(float* logs, float* best, float* mean, Py_ssize_t count,
                                float floor, float share) noexcept nogil:
    """Of one class's ratios, in place, and add the class to each feature's best and mean."""
    cdef Py_ssize_t i
    cdef float value
    for i in range(count):
        logs[i] = value = quick_log(logs[i]) + floor
        best[i] = value if value > best[i] else best[i]
        mean[i] += value * share


cdef class Scorer:
    """Scores the document that a workspace has looked up, and changes only the workspace."""

    cdef readonly Table table
    cdef Class* stats

    cdef public double alpha, unit  # `unit` is the weight of an event that happens now
    cdef public bint proportional, ignore_unknown, calibrated
    cdef public bint short_texts  # whether the rule for short texts applies
    cdef public double prior_power  # 1 for learned priors, 0 for uniform or given ones
    cdef public double scales[GROUPS]
    cdef public double lengths[3]  # shortest, mean and longest log length in the sample

    @cython.final
    cdef int score(self, Workspace work) except -1 nogil:
        """Leave each class's log-odds in `work.scores`."""
        self.set_up(work)
        return self.score_again(work)

    @cython.final
    cdef int set_up(self, Workspace work) except -1 nogil:
        """Work out what is the same for every document."""
        cdef Py_ssize_t c
        self.smooth(work, -1, 0)
        for c in range(self.table.classes):
            work.terms[c].log_prior = log(self.prior(c))
        return 0

    @cython.final
    cdef inline int score_again(self, Workspace work) except -1 nogil:
        """`score`, if the model has not changed since `set_up`."""
        return self.calibrate(work) if self.calibrated and self.table.classes else self.joint(work)

    @cython.final
    cdef int smooth(self, Workspace work, Py_ssize_t own, double own_total) except -1 nogil:
        """Work out each class's gain and floor, with `own_total` taken from the class `own`."""
        cdef Py_ssize_t c, classes = self.table.classes
        work.reserve_classes(classes)
        cdef Terms* terms = work.terms
        cdef double total = 0, alpha = self.alpha * self.unit, words = max(self.table.size, 1)
        for c in range(classes):
            terms[c].share = max(self.stats[c].total - (own_total if c == own else 0), TINY)
            total += terms[c].share
        for c in range(classes):
            if self.proportional:  # alpha_c = alpha K n_c / sum(n): one floor for all classes
                terms[c].gain = total / (alpha * classes * terms[c].share)
                terms[c].floor = terms[0].floor if c else -log(total / (alpha * classes) + words)
            else:
                terms[c].gain = 1 / alpha
                terms[c].floor = -log(terms[c].share / alpha + words)
            terms[c].share /= total
            work.zeros[c] = 0
        return 0

    @cython.final
    cdef inline double prior(self, Py_ssize_t c) noexcept nogil:
        """Unnormalised."""
        cdef double weight = self.stats[c].weight
        return max(self.stats[c].prior * (weight if self.prior_power == 1 else pow(weight, self.prior_power)), TINY)

    @cython.final
    cdef inline double likelihood(self, Workspace work, Feature* feature, Py_ssize_t c) noexcept nogil:
        """A feature's part in log P(x|c)."""
        if feature.row < 0:
            return 0 if self.ignore_unknown else feature.count * work.terms[c].floor
        cdef double count = self.table.counts(feature.row)[c]
        return feature.count * (work.terms[c].floor + log(1 + count * work.terms[c].gain))

    @cython.final
    cdef int joint(self, Workspace work) except -1 nogil:
        """score = log P(c) + the sum of `likelihood`, with one logarithm for many features."""
        cdef double priors = 0, known = 0, score, ratio, product
        cdef Py_ssize_t i, c
        cdef Feature* features = work.features
        cdef bint words = False
        for c in range(self.table.classes):
            priors += self.prior(c)
        for i in range(work.count):
            known += features[i].count * ((features[i].row >= 0) | (not self.ignore_unknown))
            words |= features[i].is_word & (features[i].row >= 0)
        work.knows_words, work.shortness = words, 0
        for c in range(self.table.classes):
            score, product = log(self.prior(c) / priors) + known * work.terms[c].floor, 1
            for i in range(work.count):
                if features[i].row < 0:
                    continue
                ratio = 1 + self.table.counts(features[i].row)[c] * work.terms[c].gain
                if features[i].count != 1:
                    score += features[i].count * log(ratio)
                elif product * ratio < INFINITY:
                    product *= ratio
                else:
                    score, product = score + log(product), ratio
            work.scores[c] = score + log(product)
        return 0

    @cython.final
    cdef inline bint is_only_in(self, Feature* feature, double weight) noexcept nogil:
        """Whether one example accounts for all of a feature's counts."""
        cdef double total = 0
        cdef Py_ssize_t c
        for c in range(self.table.classes):
            total += self.table.counts(feature.row)[c]
        return total <= feature.count * weight * (1 + DUST)

    @cython.final
    cdef inline int place(self, Workspace work, Py_ssize_t own, double own_weight) except -1 nogil:
        """Lay out the features that take part, with 1 + n_wc * gain where the logs will be."""
        cdef Py_ssize_t i, c, group, at = 0, classes = self.table.classes
        work.reserve_places(classes)
        cdef const double* zeros = work.zeros
        cdef const double** rows = work.rows
        cdef Feature** placed = work.placed
        cdef float* amounts = work.amounts
        cdef float* logs = work.logs
        cdef Feature* feature = work.features
        cdef Feature* last = feature + work.count
        cdef const char* first_row = self.table.rows.data + HASH
        cdef size_t stride = self.table.stride
        cdef double gain, known = 0
        cdef bint seen, takes_all = not self.ignore_unknown, words = False
        for group in range(GROUPS):
            while feature < last and feature.group == group:
                seen = feature.row >= 0
                if own >= 0 and seen:
                    seen = not self.is_only_in(feature, own_weight)
                # An unknown feature's place goes to the next: skipping it would cost a branch.
                rows[at] = <const double*>(first_row + feature.row * stride) if seen else zeros
                placed[at], amounts[at] = feature, <float>feature.count
                at += takes_all | seen
                known += feature.count * (takes_all | seen)
                words |= feature.is_word & seen
                feature += 1
            while at % 4:
                rows[at], placed[at], amounts[at] = zeros, NULL, 0
                at += 1
            work.group_ends[group] = at
        for c in range(classes):
            gain = work.terms[c].gain
            if c == own:
                for i in range(at):
                    logs[c * at + i] = <float>(1 + max(rows[i][c] - amounts[i] * own_weight, 0) * gain)
            else:
                for i in range(at):
                    logs[c * at + i] = <float>(1 + rows[i][c] * gain)
        work.places, work.known, work.knows_words = at, known, words
        return 0

    @cython.final
    cdef int weigh(self, Workspace work, Py_ssize_t own, double own_weight) except -1 nogil:
        """Sum log P(w|c) by group, as if the class `own`, unless -1, had never learned this document.

        Each feature is weighted by the root of how far its likeliest class stands above the mean.
        """
        cdef Py_ssize_t i, c, group, size, start = 0
        cdef double own_total = 0
        if own >= 0:
            for i in range(work.count):
                own_total += work.features[i].count * own_weight * (work.features[i].row >= 0)
            self.smooth(work, own, own_total)
        self.place(work, own, own_weight)
        cdef Py_ssize_t places = work.places
        cdef Terms* terms = work.terms
        cdef float* amounts = work.amounts
        cdef float* best = work.best
        cdef float* mean = work.mean
        cdef float floor, value
        for i in range(places):
            best[i], mean[i] = -INFINITY, 0
        for c in range(self.table.classes):
            floor = <float>(terms[c].floor - terms[0].floor)  # only differences matter
            take_logs(work.logs + c * places, best, mean, places, floor, <float>terms[c].share)
        for i in range(places):
            value = best[i] - mean[i]
            amounts[i] *= sqrtf(value if value > <float>0 else <float>0)
        for group in range(GROUPS):
            size = work.group_ends[group] - start
            for c in range(self.table.classes):
                terms[c].evidence[group] = dot(amounts + start, work.logs + c * places + start, size)
            start += size
        return 0

    @cython.final
    cdef inline double scale(self, Workspace work, int group) noexcept nogil:
        return self.scales[group] / sqrt(work.known + 1)

    @cython.final
    cdef int calibrate(self, Workspace work) except -1 nogil:
        """score = log P(c) + the scaled evidence + bias + slope * log length."""
        cdef Py_ssize_t i, c, group
        cdef double score
        cdef double scales[GROUPS]
        self.weigh(work, -1, 0)
        for group in range(GROUPS):
            scales[group] = self.scale(work, group)
        cdef double length = min(max(log(work.known + 1), self.lengths[0]), self.lengths[2]) - self.lengths[1]
        work.shortness = self.shortness(work)
        for c in range(self.table.classes):
            score = self.stats[c].bias + self.stats[c].slope * length if work.known else 0
            for group in range(GROUPS):
                score += scales[group] * work.terms[c].evidence[group]
            if work.shortness:
                score *= 1 - work.shortness
                for i in range(min(work.count, SHORT)):
                    score += work.shortness * self.word_evidence(work.features + i, c)
            work.scores[c] = work.terms[c].log_prior + score
        return 0

    @cython.final
    cdef inline double shortness(self, Workspace work) noexcept nogil:
        """1 for a word alone, less with each further token, and 0 for a text that is not short.

        The calibration is fitted to whole posts, and knows little about texts much shorter.
        """
        cdef Py_ssize_t tokens = 0, words = 0
        while tokens < min(work.count, SHORT + 1) and work.features[tokens].group == 0:
            words += work.features[tokens].is_word
            tokens += 1
        return 1.0 / (words * tokens) if self.short_texts and work.knows_words and tokens <= SHORT else 0

    @cython.final
    cdef double word_evidence(self, Feature* feature, Py_ssize_t c) noexcept nogil:
        """log P(c|w) - log P(c), less a constant: the classes of the examples that had this word."""
        cdef double examples = 0
        cdef Py_ssize_t other
        if not feature.is_word or feature.row < 0:
            return 0
        for other in range(self.table.classes):
            examples += self.stats[other].weight
        cdef double share = max(self.stats[c].weight / max(examples, TINY), TINY)
        return log(1 + self.table.counts(feature.row)[c] / (WORD_SMOOTHING * self.unit * share))
