# The memory that one thread needs to read and score a document.

cdef struct Terms:  # what scoring one document needs of one class
    double log_prior
    double gain  # 1 / alpha_c
    double floor  # log P(w|c) for a word with count 0
    double share  # of all counts
    double evidence[GROUPS]


@cython.final
cdef class Workspace:
    cdef Reader even, odd  # in a batch, one reads ahead while the other's document is scored
    cdef Feature* features  # of the document that was looked up last
    cdef Py_ssize_t count

    cdef Buffer class_memory, feature_memory, part_memory
    cdef Terms* terms  # [class]
    cdef double* scores  # [class]
    cdef double* zeros  # [class]: the counts of an unknown feature
    cdef double known  # features that took part in the score
    cdef bint knows_words
    cdef double shortness  # how far the score comes from the rule for short texts, from 0 to 1

    # In a calibrated score the features have places, each group padded to a multiple of four.
    cdef Py_ssize_t places
    cdef Py_ssize_t group_ends[GROUPS]
    cdef Feature** placed  # [place]; NULL for padding
    cdef const double** rows  # [place]: the feature's counts
    cdef float* amounts  # [place]: the feature's count times its weight
    cdef float* best  # [place]: log P(w|c) in the likeliest class
    cdef float* mean  # [place]: its mean over the classes
    cdef float* logs  # [class, place]: log P(w|c), less a constant

    def __cinit__(self, Reader reader not None, Index index not None):
        self.even, self.odd = reader.twin(), reader.twin()
        self.even.index = self.odd.index = index
        self.class_memory, self.feature_memory, self.part_memory = Buffer(), Buffer(), Buffer()

    cdef inline int reserve_classes(self, Py_ssize_t classes) except -1 nogil:
        self.terms = <Terms*>self.class_memory.reserve(classes * (sizeof(Terms) + 2 * sizeof(double)))
        self.scores = <double*>(self.terms + classes)
        self.zeros = self.scores + classes
        return 0

    cdef inline int reserve_places(self, Py_ssize_t classes) except -1 nogil:
        cdef Py_ssize_t most = self.count + 4 * GROUPS
        cdef size_t place = sizeof(Feature*) + sizeof(double*) + (3 + classes) * sizeof(float)
        self.placed = <Feature**>self.feature_memory.reserve(most * place)
        self.rows = <const double**>(self.placed + most)
        self.amounts = <float*>(self.rows + most)
        self.best = self.amounts + most
        self.mean = self.best + most
        self.logs = self.mean + most
        return 0

    cdef inline void start_look_up(self, Reader reader, Table table) noexcept nogil:
        """Make the reader's document the current one, and ask memory for its rows."""
        self.features, self.count = reader.features, reader.count
        table.guess(self.features, self.count)

    cdef inline int look_up(self, document, Table table) except -1:
        prepared = self.even.prepare(document)
        self.even.read(<PyObject*>prepared)
        self.start_look_up(self.even, table)
        table.confirm(self.features, self.count)
        return 0

    cdef int look_up_in_turn(self, PyObject** documents, Py_ssize_t i, Py_ssize_t count,
                             Table table) except -1 nogil:
        """`look_up` for a batch: while one document's rows are on their way, the next is read.

        The documents are those that `Reader.prepare` gave, and `i` counts up from 0.
        """
        cdef void* current = <void*>self.odd if i % 2 else <void*>self.even
        cdef void* ahead = <void*>self.even if i % 2 else <void*>self.odd
        if i == 0:
            (<Reader>current).read(documents[0])
        self.start_look_up(<Reader>current, table)
        if i + 2 < count:
            prefetch_text(documents[i + 2])
        if i + 1 < count:
            (<Reader>ahead).read(documents[i + 1])
        table.confirm(self.features, self.count)
        return 0


cdef inline void prefetch_text(const void* text) noexcept nogil:
    cdef int line
    for line in range(4):  # cache lines: enough for a tweet
        prefetch(<const char*>text + CACHE_LINE * line)
