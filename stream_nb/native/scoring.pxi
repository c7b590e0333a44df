# Counts to scores. The formulas, with a worked example, are in docs/method.md.

cdef double TINY = 1e-200  # stands in for a weight that has decayed to nothing

cdef struct Class:  # the same fields as _counts.CLASS
    double examples  # documents now counted
    double weight  # the same, decayed
    double total  # the sum of the class's column
    double budget  # weight that may come or go before the calibration is fitted again
    double prior  # the prior that the user gave
    double bias, slope  # calibration: a constant, and a term for the length of the text

cdef struct Terms:  # what scoring one document needs of one class
    double gain  # 1 / alpha_c
    double floor  # log P(w|c) for a word with count 0
    double share  # of all counts
    double evidence[GROUPS]
    double score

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
                                float floor, float share) noexcept:
    """Of one class's ratios, in place, and add the class to each feature's best and mean."""
    cdef Py_ssize_t i
    cdef float value
    for i in range(count):
        logs[i] = value = quick_log(logs[i]) + floor
        best[i] = value if value > best[i] else best[i]
        mean[i] += value * share


cdef class Scorer:
    """Scores the document that the reader holds. Python sets the public attributes."""

    cdef readonly Table table
    cdef Reader reader
    cdef Class[::1] stats
    cdef Buffer scratch, grid
    # The last calibrated score. Its features have places, each group padded to a multiple of four.
    cdef Feature** placed  # NULL for padding
    cdef float* logs  # [class, place]: log P(w|c), less a constant
    cdef float* amounts  # [place]: the feature's count times its weight
    cdef Py_ssize_t places
    cdef Terms* terms
    cdef double known  # features that took part in the last score
    cdef bint knows_words

    cdef public double alpha, unit  # `unit` is the weight of an event that happens now
    cdef public bint proportional, ignore_unknown, calibrated
    cdef public double prior_power  # 1 for learned priors, 0 for uniform or given ones
    cdef public double scales[GROUPS]
    cdef public double lengths[3]  # shortest, mean and longest log length in the sample

    cdef int prepare(self, Py_ssize_t own, double own_total) except -1:
        """P(w|c) = (n_wc + alpha_c) / (n_c + alpha_c |V|) = exp(floor) * (1 + n_wc * gain)."""
        cdef Py_ssize_t c, classes = self.table.classes
        cdef Terms* terms = <Terms*>self.scratch.reserve(classes * sizeof(Terms))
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
        self.terms = terms
        return 0

    cdef inline bint is_only_in(self, Feature* feature, Py_ssize_t own, double weight) noexcept:
        """Whether one example accounts for all of a feature's counts."""
        cdef double total = 0
        for count in self.table.counts(feature.row)[:self.table.classes]:
            total += count
        return total <= feature.count * weight * (1 + DUST)

    cdef int place(self, Py_ssize_t own, double own_weight, Py_ssize_t* ends) except -1:
        """Lay out the features that take part, with 1 + n_wc * gain where the logs will be."""
        cdef Py_ssize_t i = 0, c, group, at = 0, classes = self.table.classes
        cdef Py_ssize_t count = self.reader.count, most = count + 4 * GROUPS
        cdef double* zeros = <double*>self.grid.reserve(8 * classes + most * (28 + 4 * classes))
        cdef const double** rows = <const double**>(zeros + classes)
        cdef Feature** placed = <Feature**>(rows + most)
        cdef float* amounts = <float*>(placed + most)
        cdef float* logs = amounts + 3 * most  # `weigh` works in the space between
        cdef Feature* feature = self.reader.features
        cdef Feature* last = feature + count
        cdef const char* first_row = self.table.rows.data + 8
        cdef size_t stride = self.table.stride
        cdef double gain, known = 0
        cdef bint seen, takes_all = not self.ignore_unknown, words = False
        memset(zeros, 0, 8 * classes)
        for group in range(GROUPS):
            while feature < last and feature.group == group:
                seen = feature.row >= 0
                if own >= 0 and seen:
                    seen = not self.is_only_in(feature, own, own_weight)
                # An unknown feature's place goes to the next: skipping it would cost a branch.
                rows[at] = <const double*>(first_row + feature.row * stride) if seen else zeros
                placed[at], amounts[at] = feature, <float>feature.count
                at += takes_all | seen
                known += feature.count * (takes_all | seen)
                words |= feature.telling & seen
                feature += 1
            while at % 4:
                rows[at], placed[at], amounts[at] = zeros, NULL, 0
                at += 1
            ends[group] = at
        for c in range(classes):
            gain = self.terms[c].gain
            if c == own:
                for i in range(at):
                    logs[c * at + i] = <float>(1 + max(rows[i][c] - amounts[i] * own_weight, 0) * gain)
            else:
                for i in range(at):
                    logs[c * at + i] = <float>(1 + rows[i][c] * gain)
        self.placed, self.logs, self.amounts, self.places = placed, logs, amounts, at
        self.known, self.knows_words = known, words
        return 0

    cdef int weigh(self, Py_ssize_t own=-1, double own_weight=0) except -1:
        """Sum log P(w|c) by group, as if class `own` had never learned this document.

        Each feature is weighted by the root of how far its likeliest class stands above the mean.
        """
        cdef Py_ssize_t ends[GROUPS]
        cdef Py_ssize_t i, c, group, start = 0
        cdef double own_total = 0
        if own >= 0:
            for feature in self.reader.features[:self.reader.count]:
                own_total += feature.count * own_weight * (feature.row >= 0)
        self.prepare(own, own_total)
        self.place(own, own_weight, ends)
        cdef Py_ssize_t places = self.places
        cdef float* amounts = self.amounts
        cdef float* best = amounts + places
        cdef float* mean = best + places
        cdef float* logs
        cdef float floor, value
        for i in range(places):
            best[i], mean[i] = -INFINITY, 0
        for c in range(self.table.classes):
            floor = <float>(self.terms[c].floor - self.terms[0].floor)  # only differences matter
            take_logs(self.logs + c * places, best, mean, places, floor, <float>self.terms[c].share)
        for i in range(places):
            value = best[i] - mean[i]
            amounts[i] *= sqrtf(value if value > <float>0 else <float>0)
        for group in range(GROUPS):
            for c in range(self.table.classes):
                logs = self.logs + c * places
                self.terms[c].evidence[group] = dot(amounts + start, logs + start, ends[group] - start)
            start = ends[group]
        return 0

    cdef inline double likelihood(self, Feature* feature, Py_ssize_t c) noexcept:
        """A feature's part in log P(x|c)."""
        if feature.row < 0:
            return 0 if self.ignore_unknown else feature.count * self.terms[c].floor
        cdef double count = self.table.counts(feature.row)[c]
        return feature.count * (self.terms[c].floor + log(1 + count * self.terms[c].gain))

    cdef inline double prior(self, Py_ssize_t c) noexcept:
        """Unnormalised."""
        cdef double weight = self.stats[c].weight
        return max(self.stats[c].prior * (weight if self.prior_power == 1 else pow(weight, self.prior_power)), TINY)

    cdef int joint(self) except -1:
        """score = log P(c) + the sum of `likelihood`, with one logarithm for many features."""
        cdef double priors = 0, known = 0, score, ratio, product
        cdef Py_ssize_t c
        cdef bint words = False
        self.prepare(-1, 0)
        for c in range(self.table.classes):
            priors += self.prior(c)
        for feature in self.reader.features[:self.reader.count]:
            known += feature.count * ((feature.row >= 0) | (not self.ignore_unknown))
            words |= feature.telling & (feature.row >= 0)
        self.knows_words = words
        for c in range(self.table.classes):
            score, product = log(self.prior(c) / priors) + known * self.terms[c].floor, 1
            for feature in self.reader.features[:self.reader.count]:
                if feature.row < 0:
                    continue
                ratio = 1 + self.table.counts(feature.row)[c] * self.terms[c].gain
                if feature.count != 1:
                    score += feature.count * log(ratio)
                elif product * ratio < INFINITY:
                    product *= ratio
                else:
                    score, product = score + log(product), ratio
            self.terms[c].score = score + log(product)
        return 0

    cdef inline double scale(self, int group) noexcept:
        return self.scales[group] / sqrt(self.known + 1)

    cdef int calibrate(self) except -1:
        """score = log P(c) + the scaled evidence + bias + slope * log length."""
        cdef Py_ssize_t c, group
        cdef double scales[GROUPS]
        self.weigh()
        for group in range(GROUPS):
            scales[group] = self.scale(group)
        cdef double length = min(max(log(self.known + 1), self.lengths[0]), self.lengths[2]) - self.lengths[1]
        for c in range(self.table.classes):
            self.terms[c].score = log(self.prior(c))
            if self.known:
                self.terms[c].score += self.stats[c].bias + self.stats[c].slope * length
            for group in range(GROUPS):
                self.terms[c].score += scales[group] * self.terms[c].evidence[group]
        return 0

    cdef Py_ssize_t choose(self) except -2:
        """Leave each class's log-odds in `score`; return the likeliest, or -1 if none exists."""
        cdef Py_ssize_t c, best = 0
        if not self.table.classes:
            self.knows_words = False
            return -1
        if self.calibrated:
            self.calibrate()
        else:
            self.joint()
        for c in range(self.table.classes):
            if self.terms[c].score > self.terms[best].score:
                best = c
        return best

    cdef Py_ssize_t decide(self) except -2:
        """`choose`, but leaving probabilities."""
        cdef Py_ssize_t c, best = self.choose()
        cdef double total = 0, top = self.terms[best].score if best >= 0 else 0
        for c in range(self.table.classes):
            self.terms[c].score = exp(self.terms[c].score - top)
            total += self.terms[c].score
        for c in range(self.table.classes):
            self.terms[c].score /= total
        return best
