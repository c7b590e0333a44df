# What a feature is, and a text to its distinct features.

cdef enum:  # a stored feature's name is one of these letters, then its UTF-8 spelling
    TOKEN = 119  # w
    NEGATED = 110  # n: a word just after "not", "never" and the like
    PAIR = 112  # p
    PIECE = 99  # c: four characters of a word, counting the spaces around it
    LITERAL = 108  # l: the repr of a dict key that is not a string

cdef enum:
    GROUPS = 3  # tokens, pairs and pieces: calibration gives each its own scale
    NEGATION_REACH = 3

cdef struct Feature:
    uint64_t hash
    double count
    const char* name
    uint32_t size
    int32_t row  # in the table, or -1; set by Table.guess
    uint32_t token  # the first token it comes from; for a pair the second
    char kind
    char group
    char is_word  # a word or emoji, as against a sign, link or mention


cdef inline size_t negation_slot(uint64_t word) noexcept nogil:
    return word * 0x9E3779B97F4A7C15ULL >> 56


cdef uint64_t NEGATIONS[256]
for _word in b"no not never cannot cant dont wont didnt isnt doesnt wasnt aint without".split():
    _number = int.from_bytes(_word.ljust(8, b"\0"), sys.byteorder)
    assert not NEGATIONS[negation_slot(_number)]
    NEGATIONS[negation_slot(_number)] = _number


cdef inline bint negates(const char* word, Py_ssize_t size) noexcept nogil:
    """The spelling starts with "<s> ", so there are always three bytes to look back at."""
    cdef uint64_t start = load(word) & load(KEEP + 16 - min(size, 8))
    return (NEGATIONS[negation_slot(start)] == start) | (memcmp(word + size - 3, b"n't", 3) == 0)


cdef inline const char* next_character(const char* at) noexcept nogil:
    at += 1
    while at[0] & 0xC0 == 0x80:
        at += 1
    return at


cdef class Reader:
    """Holds the features of the document last read, in order of group."""

    cdef Buffer storage
    cdef Feature* features
    cdef Py_ssize_t count
    cdef Index index  # where they will be looked up, so that memory can be asked for early

    def __cinit__(self):
        self.storage, self.index = Buffer(), Index()

    cdef Reader twin(self):
        """Another reader with the same rules."""
        raise NotImplementedError

    cdef prepare(self, document):
        """Check a document, and do the part of reading it that needs Python."""
        raise NotImplementedError

    cdef int read(self, PyObject* prepared) except -1 nogil:
        return 0

    cdef list prepare_each(self, list documents):
        cdef Py_ssize_t i, count = len(documents)
        cdef list prepared = []
        for i in range(count):
            prefetch_text(PySequence_Fast_ITEMS(documents)[min(i + 8, count - 1)])
            prepared.append(self.prepare(documents[i]))
        return prepared

    def check(self, list documents):
        """Raise what reading these documents would, so that a bad batch changes nothing."""
        self.prepare_each(documents)


cdef inline Feature* note(Feature* feature, char kind, char group, const char* name, size_t size,
                          uint32_t token) noexcept nogil:
    feature.hash = hash_name(kind, name, size)
    feature.count = 1
    feature.name, feature.size, feature.token = name, size, token
    feature.kind, feature.group, feature.is_word = kind, group, False
    return feature + 1


cdef inline str as_text(text):
    if type(text) is str:
        return <str>text
    if not isinstance(text, str):
        raise TypeError(f"expected text, got {type(text).__name__}: {reprlib.repr(text)}")
    return PyUnicode_FromObject(text)  # a plain str, also of a subclass such as numpy's


def texts_of(list rows, extract):
    """A copy of the list, with `extract` applied to each row that is not a str."""
    cdef list texts = []
    cdef Py_ssize_t i = 0
    while i < len(rows):  # which `extract`, or another thread, could change
        prefetch(PySequence_Fast_ITEMS(rows)[min(i + 16, len(rows) - 1)])
        row = rows[i]
        texts.append(row if type(row) is str else extract(row))
        i += 1
    return texts


@cython.final
cdef class TextReader(Reader):
    cdef Tokenizer tokenizer
    cdef bint pairs, pieces, presence
    cdef Buffer seen

    def __init__(self, *, bint tweets, bint pairs, bint pieces, bint presence, bint bare_links=True):
        self.tokenizer = Tokenizer(tweets, bare_links)
        self.pairs, self.pieces, self.presence = pairs, pieces, presence
        self.seen = Buffer()

    cdef Reader twin(self):
        return TextReader(tweets=self.tokenizer.tweets, pairs=self.pairs, pieces=self.pieces,
                          presence=self.presence, bare_links=self.tokenizer.bare_links)

    cdef prepare(self, document):
        return self.tokenizer.clean(as_text(document))

    def check(self, list documents):
        cdef Py_ssize_t i, count = len(documents)
        for i in range(count):
            prefetch(PySequence_Fast_ITEMS(documents)[min(i + 16, count - 1)])
            as_text(documents[i])

    def tokens(self, text):
        """The cleaned text, and for each token its spelling, its span and whether it is a word."""
        cleaned = self.prepare(text)
        self.tokenizer.split(<PyObject*>cleaned, True)
        cdef const char* spelling = self.tokenizer.spelling.data
        return cleaned, [
            (spelling[token.start:token.start + token.size].decode("utf-8"), token.begin, token.end,
             token.sort <= EMOJI)
            for token in self.tokenizer.tokens[:self.tokenizer.count]
        ]

    cdef int read(self, PyObject* prepared) except -1 nogil:
        self.tokenizer.split(prepared, False)
        self.count = 0
        if not self.tokenizer.count:
            return 0
        cdef Token* last = self.tokenizer.tokens + self.tokenizer.count - 1
        # Tokens and pairs, a piece for each byte, and the pieces that `note_pieces` writes ahead.
        cdef Py_ssize_t most = 2 * self.tokenizer.count + 7 + self.pieces * (last.start + last.size)
        self.features = <Feature*>self.storage.reserve(most * sizeof(Feature))
        cdef Feature* end = self.note_tokens(self.features)
        if self.pairs:
            end = self.note_pairs(end)
        if self.pieces:
            end = self.note_pieces(end)
        return self.fold_repeats(end - self.features)

    cdef inline void expect(self, uint64_t hash) noexcept nogil:
        """Ask memory for a feature's slot. Done while hashing, the wait hides behind that work."""
        prefetch(self.index.slots + (hash >> self.index.shift))

    cdef Feature* note_tokens(self, Feature* feature) noexcept nogil:
        cdef const char* spelling = self.tokenizer.spelling.data
        cdef const Token* token = self.tokenizer.tokens
        cdef Py_ssize_t i, reach = 0, full_reach = NEGATION_REACH * self.tokenizer.tweets
        cdef char kind
        for i in range(self.tokenizer.count):
            kind = TOKEN
            if reach:
                kind = NEGATED if token.sort == WORD else TOKEN
                reach = reach - 1 if token.sort in (WORD, PLACEHOLDER) else 0
            feature = note(feature, kind, 0, spelling + token.start, token.size, i)
            (feature - 1).is_word = token.sort <= EMOJI
            self.expect((feature - 1).hash)
            if negates(spelling + token.start, token.size):
                reach = full_reach
            token += 1
        return feature

    cdef Feature* note_pairs(self, Feature* feature) noexcept nogil:
        cdef const char* spelling = self.tokenizer.spelling.data
        cdef Py_ssize_t i, start = 0, end = 0
        cdef Token* token
        for i in range(self.tokenizer.count):
            token = self.tokenizer.tokens + i
            end = token.start + token.size
            feature = note(feature, PAIR, 1, spelling + start, end - start, i)
            self.expect((feature - 1).hash)
            start = token.start
        note(feature, PAIR, 1, spelling + start, end + 5 - start, self.tokenizer.count)
        self.expect(feature.hash)
        return feature + 1

    cdef Feature* note_pieces(self, Feature* feature) noexcept nogil:
        cdef Py_ssize_t i, k
        cdef Token* token
        cdef const char *start
        cdef const char *end
        cdef const char *stop
        for i in range(self.tokenizer.count):
            token = self.tokenizer.tokens + i
            if token.sort != WORD or token.size < 3:
                continue
            start = self.tokenizer.spelling.data + token.start - 1
            stop = start + token.size + 2
            if self.tokenizer.ascii:
                # Six at once cover most words, with no loop whose end would be mispredicted.
                for k in range(6):
                    note(feature + k, PIECE, 2, start + k, 4, i)
                    self.expect(feature[k].hash * (k < token.size - 1))
                for k in range(6, token.size - 1):
                    note(feature + k, PIECE, 2, start + k, 4, i)
                    self.expect(feature[k].hash)
                feature += token.size - 1
                continue
            end = next_character(next_character(next_character(start + 1)))
            if end >= stop:  # fewer than three characters
                continue
            while end <= stop:
                feature = note(feature, PIECE, 2, start, end - start, i)
                self.expect((feature - 1).hash)
                start, end = next_character(start), next_character(end)
        return feature

    cdef int fold_repeats(self, Py_ssize_t count) except -1 nogil:
        """Keep each feature once, with its number of occurrences unless only presence counts."""
        cdef size_t at, mask = 511
        while mask < <size_t>count * 8:
            mask = 2 * mask + 1
        cdef uint32_t* seen = <uint32_t*>self.seen.reserve(sizeof(uint32_t) * (mask + 1))
        cdef Feature* features = self.features
        cdef Py_ssize_t i, kept = 0
        cdef uint64_t hash
        memset(seen, 0, sizeof(uint32_t) * (mask + 1))
        for i in range(count):
            hash = features[i].hash
            at = (hash >> 8) & mask
            while seen[at] and features[seen[at] - 1].hash != hash:
                at = (at + 1) & mask
            if seen[at]:
                features[seen[at] - 1].count += not self.presence
            else:
                features[kept] = features[i]
                kept += 1
                seen[at] = kept
        self.count = kept
        return 0
