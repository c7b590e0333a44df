# Characters, folded and classed. Stored counts depend on this: see FEATURES_VERSION in _recipe.py.

cdef enum:  # character classes, kept above the folded code point
    CODE = 0xFFFFFF
    SPACE = 1 << 24
    LETTER = 2 << 24
    DIGIT = 4 << 24
    MARK = 8 << 24  # combines with the character before it
    SOLO = 16 << 24  # of a script written without spaces: a token by itself
    PUNCTUATION = 32 << 24
    SYMBOL = 64 << 24
    ALPHANUMERIC = LETTER | DIGIT
    IN_WORD = LETTER | DIGIT | MARK
    INVISIBLE = 1  # dropped before tokenizing

cdef uint32_t CHARACTERS[0x110000]  # filled as characters are met

cdef object normalize = unicodedata.normalize

_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uf900-\ufaff\U00020000-\U0003ffff]"
)
_DECORATION = re.compile("[\u0640\ufe00-\ufe0f\u20e3\U0001f3fb-\U0001f3ff]")  # and skin tones
_ENTITY = re.compile(r"&#?\w{1,10};")
_ALIKE = {"\u2018": "'", "\u2019": "'", "\u02bc": "'", "\u03c2": "\u03c3", "\u0130": "i"}


cdef uint32_t classify(Py_UCS4 code) except 0:
    original = chr(code)
    folded = _ALIKE.get(original) or normalize("NFKC", original).lower()
    if len(folded) != 1:
        folded = original
    category = unicodedata.category(folded)
    cdef uint32_t value = ord(folded)
    # Double quotes count as space, so that a file's way of quoting cannot change the model.
    if category in ("Cc", "Cs", "Co") or category[0] == "Z" or folded in '"\u201c\u201d\u200b':
        return SPACE | 32
    if category == "Cf" or _DECORATION.match(folded):
        return INVISIBLE
    if category[0] == "M":
        return MARK | value
    if category == "Nd":
        return DIGIT | value
    if category[0] in "LN" or folded == "_":
        return (SOLO if _UNSPACED.match(folded) else LETTER) | value
    # An unassigned character is most likely an emoji newer than this Python.
    return (SYMBOL if category in ("So", "Cn") else PUNCTUATION) | value


for _code in range(128):
    CHARACTERS[_code] = classify(_code)


cdef uint32_t classify_and_remember(uint32_t code) except 0 with gil:
    CHARACTERS[code] = classify(code)
    return CHARACTERS[code]


def _decode_entity(match):
    return html.unescape(match[0])


cdef inline char* put(char* out, uint32_t code) noexcept nogil:
    """Append a code point as UTF-8."""
    cdef int extra
    if code < 0x80:
        out[0] = <char>code
        return out + 1
    extra = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    out[0] = <char>((0xFF80 >> extra) | (code >> 6 * extra))
    while extra:
        extra -= 1
        out += 1
        out[0] = <char>(0x80 | (code >> 6 * extra) & 0x3F)
    return out + 1


cdef inline char* put_all(char* out, const char* word) noexcept nogil:
    memcpy(out, word, strlen(word))
    return out + strlen(word)


cdef inline bint starts(const uint32_t* at, const char* prefix) noexcept nogil:
    for i in range(strlen(prefix)):
        if at[i] & CODE != <uint32_t>prefix[i]:
            return False
    return True


cdef inline bint among(uint32_t character, const char* choices) noexcept nogil:
    cdef bint found = False
    for i in range(strlen(choices)):
        found |= character & CODE == <uint32_t>choices[i]
    return found
