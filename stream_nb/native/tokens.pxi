# Text to tokens. Stored counts depend on every rule here: see FEATURES_VERSION in _recipe.py.

cdef enum:
    LONGEST_TOKEN = 48  # characters; the rest of a longer word is dropped
    MOST_TOKENS = 2000  # per post, so that one huge message cannot flood the table

cdef enum Sort:
    WORD, EMOJI, SIGN, PLACEHOLDER

cdef struct Token:
    Py_ssize_t start, size  # in the tokenizer's `spelling`
    Py_ssize_t begin, end  # in the cleaned text
    Sort sort

cdef inline bint is_flag_half(uint32_t character) noexcept nogil:
    return 0x1F1E6 <= character & CODE <= 0x1F1FF


cdef inline int emoticon_size(const uint32_t* at) noexcept nogil:
    if starts(at, "<3"):
        return 0 if at[2] & DIGIT else 2
    if not among(at[0], ":;="):
        return 0
    cdef int mouth = 2 if among(at[1], "-'") else 1
    if at[mouth + 1] & ALPHANUMERIC:
        return 0
    if among(at[mouth], "()[]|") or among(at[mouth], "dpo/") and not (at - 1)[0] & ALPHANUMERIC:
        return mouth + 1
    return 0


cdef inline uint64_t zero_bytes(uint64_t word) noexcept nogil:
    """The top bit of each byte that is zero. No byte may be above 127."""
    return ~(word + 0x7F7F7F7F7F7F7F7FULL) & 0x8080808080808080ULL


cdef inline Py_ssize_t copy_simple_word(const uint32_t* at, const char* letters, char* out) noexcept nogil:
    """Copy the commonest sort of word, ASCII letters that need no rule; return its size, or 0.

    Eight letters go at once, as the end of a loop over single ones is mispredicted in every word.
    """
    cdef uint64_t eight, stops
    cdef Py_ssize_t size = 0
    while True:
        eight = load(letters + size)
        memcpy(out + size, &eight, 8)
        stops = zero_bytes(eight) | zero_bytes(  # at the word's end, or at a run of three
            (eight ^ load(letters + size + 1)) | (eight ^ load(letters + size + 2))
        )
        if stops or size > LONGEST_TOKEN:
            break
        size += 8
    size += trailing_zeros(stops | 1ULL << 63) >> 3
    cdef uint32_t after = at[size]
    # "www." has a run of three, so of the links only "http:" and "https:" are left.
    if (after & IN_WORD != 0) | (after & CODE == 39) | (after & CODE == 58) | (size > LONGEST_TOKEN):
        return 0
    return size


cdef inline const uint32_t* copy_post_word(const uint32_t* at, char** cursor) noexcept nogil:
    """Copy a word or hashtag with its inner apostrophes, cutting runs of a letter to two."""
    cdef char* out = cursor[0]
    cdef char* first = out
    cdef uint32_t previous = 0, before = 0, classes = 0, character = at[0]
    cdef int size = 0
    while True:
        if size < LONGEST_TOKEN and (character != previous or character != before or character & DIGIT):
            out = put(out, character & CODE)
            size += 1
        classes |= character
        before, previous = previous, character
        at += 1
        character = at[0]
        if not (character & IN_WORD or character & CODE == 39 and at[1] & LETTER):
            break
    if classes & ~CODE == DIGIT and size >= 5:  # of a phone or order number only the length tells
        memset(first, c'0', size)
        out = first + size
    cursor[0] = out
    return at


@cython.final
cdef class Tokenizer:
    """Spells a text's tokens as `<s> one two </s>`, of which every feature is a slice."""

    cdef bint tweets
    cdef bint bare_links  # whether links with no scheme are masked, as from features version 2
    cdef bint ascii  # whether the last text was
    cdef Buffer folded, letters, origins, spelling, found
    cdef Token* tokens
    cdef Py_ssize_t count

    def __cinit__(self, bint tweets, bint bare_links):
        self.tweets, self.bare_links = tweets, tweets and bare_links
        self.folded, self.letters, self.origins = Buffer(), Buffer(), Buffer()
        self.spelling, self.found = Buffer(), Buffer()

    cdef str clean(self, str text):
        cdef bint narrow = PyUnicode_KIND(<PyObject*>text) == 1  # Latin-1, which is always in NFC
        if narrow and not memchr(PyUnicode_DATA(<PyObject*>text), c'&', len(text)):
            return text
        if self.tweets and "&" in text and ";" in text:
            # By far the commonest entity is spared the regular expression.
            common = text.count("&") == text.count("&amp;")
            text = text.replace("&amp;", "&") if common else _ENTITY.sub(_decode_entity, text)
        return text if PyUnicode_KIND(<PyObject*>text) == 1 else normalize("NFC", text)

    cdef Py_ssize_t fold(self, PyObject* text, bint traced) except -1 nogil:
        """Classify each character, with a space before the first and spaces after the last."""
        cdef Py_ssize_t i, size = 0, length = PyUnicode_GET_LENGTH(text)
        cdef uint32_t* out = <uint32_t*>self.folded.reserve(sizeof(uint32_t) * (length + 5)) + 1
        cdef Py_ssize_t* origins = NULL
        cdef const void* data = PyUnicode_DATA(text)
        cdef int width = PyUnicode_KIND(text)
        cdef uint32_t code, character
        if traced:
            origins = <Py_ssize_t*>self.origins.reserve(sizeof(Py_ssize_t) * (length + 1))
        self.ascii = PyUnicode_IS_ASCII(text)
        if self.ascii and not traced:
            for i in range(length):
                out[i] = CHARACTERS[(<const unsigned char*>data)[i]]
            size, length = length, 0
        for i in range(length):
            code = PyUnicode_READ(width, data, i)
            character = CHARACTERS[code]
            if character <= INVISIBLE:
                if not character:
                    character = classify_and_remember(code)
                if character == INVISIBLE:
                    continue
            if traced:
                origins[size] = i
            out[size] = character
            size += 1
        if traced:
            origins[size] = length
        (out - 1)[0] = out[size] = out[size + 1] = out[size + 2] = out[size + 3] = SPACE | 32
        return size

    cdef int split(self, PyObject* text, bint traced) except -1 nogil:
        """Tokenize a cleaned text. Only a traced split gives true `begin` and `end` positions."""
        cdef Py_ssize_t size = self.fold(text, traced)
        cdef Py_ssize_t most = min(size, MOST_TOKENS) if self.tweets else size
        cdef const uint32_t* first = <uint32_t*>self.folded.data + 1
        cdef const uint32_t* at = first
        cdef char* letters = self.letters.reserve(size)  # the ASCII ones, and 0 for all else
        cdef Py_ssize_t i, simple
        for i in range(size):
            letters[i] = <char>(first[i] if first[i] >> 7 == LETTER >> 7 else 0)
        memset(letters + size, 0, 16)
        # Up to four bytes a character, a placeholder and a space for each token, and both ends.
        cdef char* spelling = self.spelling.reserve(4 * size + 8 * most + 16)
        cdef char* out = put_all(spelling, "<s> ")
        cdef Token* token
        self.tokens = token = <Token*>self.found.reserve(sizeof(Token) * most)
        cdef Token* full = token + most
        cdef bint tweets = self.tweets
        cdef uint32_t opens = ALPHANUMERIC | SOLO | (PUNCTUATION | SYMBOL if tweets else 0)
        while at < first + size and token < full:
            if not at[0] & opens:
                at += 1
                continue
            token.start, token.begin, token.sort = out - spelling, at - first, WORD
            simple = copy_simple_word(at, letters + (at - first), out)
            if simple and at[simple] == SPACE | 32 and not traced:  # most tokens end here
                token.size, out[simple] = simple, 32
                at, out, token = at + simple + 1, out + simple + 1, token + 1
                continue
            if self.bare_links and (not simple or joins_host(at + simple)) and starts_bare_link(at):
                at = read_link(at, &out, &token.sort)
            elif simple:
                at, out = at + simple, out + simple
            elif tweets and not at[0] & SOLO:
                at = read_post_token(at, &out, &token.sort)
            else:
                at = read_plain_token(at, &out)
            token.size, token.end = out - spelling - token.start, at - first
            if traced:
                token.begin = (<Py_ssize_t*>self.origins.data)[token.begin]
                token.end = (<Py_ssize_t*>self.origins.data)[token.end]
            out = put(out, 32)
            token += 1
            at += at[0] == SPACE | 32  # the usual single space, without a branch
        put_all(out, "</s>")
        self.count = token - self.tokens
        return 0


cdef inline const uint32_t* read_plain_token(const uint32_t* at, char** out) noexcept nogil:
    cdef const uint32_t* first = at
    cdef uint32_t continues = MARK if at[0] & SOLO else IN_WORD
    while at == first or at[0] & continues:
        if at - first < LONGEST_TOKEN:
            out[0] = put(out[0], at[0] & CODE)
        at += 1
    return at


cdef inline const uint32_t* read_link(const uint32_t* at, char** out, Sort* sort) noexcept nogil:
    while 32 < at[0] & CODE < 127:
        at += 1
    out[0], sort[0] = put_all(out[0], "<link>"), PLACEHOLDER
    return at


cdef inline const uint32_t* read_post_token(const uint32_t* at, char** out, Sort* sort) noexcept nogil:
    cdef int i, size
    if at[0] & ALPHANUMERIC:
        if not (starts(at, "http://") or starts(at, "https://") or starts(at, "www.")):
            return copy_post_word(at, out)
        return read_link(at, out, sort)
    if starts(at, "#") and at[1] & ALPHANUMERIC:
        return copy_post_word(at, out)
    if starts(at, "@") and at[1] & ALPHANUMERIC and not (at - 1)[0] & ALPHANUMERIC:
        while at[0] & IN_WORD or among(at[0], "@.-") and at[1] & ALPHANUMERIC:
            at += 1
        out[0], sort[0] = put_all(out[0], "<user>"), PLACEHOLDER
        return at
    if starts(at, "..") or at[0] & CODE == 0x2026:
        while at[0] & CODE in (46, 0x2026):
            at += 1
        out[0], sort[0] = put_all(out[0], "..."), SIGN
        return at
    size = 2 if is_flag_half(at[0]) and is_flag_half(at[1]) else emoticon_size(at)
    sort[0] = EMOJI if size or at[0] & SYMBOL else SIGN
    for i in range(max(size, 1)):
        out[0] = put(out[0], at[i] & CODE)
    return at + max(size, 1)
