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
    double lift  # of the feature in hand: log P(w|c) - floor
    double evidence[GROUPS]
    double score


cdef class Scorer:
    """Scores the document that the reader holds. Python sets the public attributes."""

    cdef readonly Table table
    cdef Reader reader
    cdef Class[::1] stats
    cdef Buffer scratch
    cdef Terms* terms
    cdef double known  # features that took part in the last score
    cdef Py_ssize_t known_words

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
            terms[c].evidence[0] = terms[c].evidence[1] = terms[c].evidence[2] = 0
        self.terms = terms
        return 0

    cdef inline bint measure(self, Feature* feature, Py_ssize_t own, double own_weight) noexcept:
        """Set each class's lift for a feature. False if the feature takes no part."""
        cdef Terms* terms = self.terms
        cdef double count, seen = 0
        cdef Py_ssize_t c
        if feature.row < 0 and self.ignore_unknown:
            return False
        for c in range(self.table.classes):
            count = self.table.counts(feature.row)[c] if feature.row >= 0 else 0
            if c == own:
                count -= feature.count * own_weight
                count *= count > own_weight * DUST
            seen += count
            terms[c].lift = log(1 + count * terms[c].gain)
        return own < 0 or seen > 0 or not self.ignore_unknown

    cdef inline double emphasis(self) noexcept:
        """Weigh a feature by how far its likeliest class stands above the average."""
        cdef double value, best = -INFINITY, mean = 0
        for terms in self.terms[:self.table.classes]:
            value = terms.lift + terms.floor
            best = max(best, value)
            mean += value * terms.share
        return sqrt(max(best - mean, 0))

    cdef int gather(self, bint weighted, Py_ssize_t own=-1, double own_weight=0) except -1:
        """Sum log P(w|c) by group, as if class `own` had never learned this document."""
        cdef Feature* feature
        cdef double amount, own_total = 0
        cdef Py_ssize_t i, c
        if own >= 0:
            for i in range(self.reader.count):
                feature = self.reader.features + i
                own_total += feature.count * own_weight * (feature.row >= 0)
        self.prepare(own, own_total)
        self.known = self.known_words = 0
        for i in range(self.reader.count):
            feature = self.reader.features + i
            if self.measure(feature, own, own_weight):
                amount = feature.count * (self.emphasis() if weighted else 1)
                for c in range(self.table.classes):
                    self.terms[c].evidence[feature.group] += amount * (self.terms[c].lift + self.terms[c].floor)
                self.known += feature.count
                self.known_words += feature.telling and feature.row >= 0
        return 0

    cdef inline double prior(self, Py_ssize_t c) noexcept:
        """Unnormalised."""
        return max(self.stats[c].prior * pow(self.stats[c].weight, self.prior_power), TINY)

    cdef int joint(self) except -1:
        """score = log P(c) + sum of log P(w|c)."""
        cdef double priors = 0
        cdef Py_ssize_t c
        self.gather(False)
        for c in range(self.table.classes):
            priors += self.prior(c)
        for c in range(self.table.classes):
            self.terms[c].score = log(self.prior(c) / priors)
            for group in range(GROUPS):
                self.terms[c].score += self.terms[c].evidence[group]
        return 0

    cdef inline double scale(self, int group) noexcept:
        return self.scales[group] / sqrt(self.known + 1) if self.calibrated else 1

    cdef int calibrate(self) except -1:
        """score = log P(c) + the scaled evidence + bias + slope * log length."""
        cdef Py_ssize_t c
        self.gather(True)
        cdef double length = min(max(log(self.known + 1), self.lengths[0]), self.lengths[2]) - self.lengths[1]
        for c in range(self.table.classes):
            self.terms[c].score = log(self.prior(c))
            if self.known:
                self.terms[c].score += self.stats[c].bias + self.stats[c].slope * length
            for group in range(GROUPS):
                self.terms[c].score += self.scale(group) * self.terms[c].evidence[group]
        return 0

    cdef Py_ssize_t decide(self) except -2:
        """Leave each class's probability in `score`; return the likeliest, or -1 if none exists."""
        cdef Py_ssize_t c, best = 0
        cdef double top, total = 0
        if not self.table.classes:
            self.known_words = 0
            return -1
        if self.calibrated:
            self.calibrate()
        else:
            self.joint()
        for c in range(self.table.classes):
            if self.terms[c].score > self.terms[best].score:
                best = c
        top = self.terms[best].score
        for c in range(self.table.classes):
            self.terms[c].score = exp(self.terms[c].score - top)
            total += self.terms[c].score
        for c in range(self.table.classes):
            self.terms[c].score /= total
        return best
