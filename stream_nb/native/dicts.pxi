# A dict of counts to its features.

@cython.final
cdef class Bag:
    """A dict of counts, checked and copied.

    A key or count can run any code as it is converted, even code that calls the model. So all of
    that happens here, before the model is touched.
    """

    cdef Buffer memory  # the features, then their names
    cdef Py_ssize_t count

    def __cinit__(self, document):
        if not hasattr(document, "items"):
            raise TypeError(
                f"expected a dict of counts, got {type(document).__name__}; "
                "TextClassifier is the class that takes text"
            )
        cdef list items = list(document.items())
        cdef list names = [encode_key(key) for key, _ in items]
        cdef bytes name
        cdef Py_ssize_t i
        self.memory, self.count = Buffer(), len(items)
        cdef Feature* features = <Feature*>self.memory.reserve(
            self.count * sizeof(Feature) + sum(map(len, names))
        )
        cdef char* out = <char*>(features + self.count)
        for i, name in enumerate(names):
            key, count = items[i]
            memcpy(out, <const char*>name, len(name))
            note(features + i, out[0], 0, out + 1, len(name) - 1, i)
            out += len(name)
            try:
                features[i].count = count
            except TypeError:
                raise TypeError(f"the count of {key!r} is not a number: {count!r}") from None
            if not 0 <= features[i].count < INFINITY:
                raise ValueError(f"counts must be finite and not negative, but {key!r} has {count}")


@cython.final
cdef class DictReader(Reader):
    cdef Reader twin(self):
        return DictReader()

    cdef prepare(self, document):
        return <Bag?>document

    cdef int read(self, PyObject* prepared) except -1 nogil:
        self.count = (<Bag>prepared).count
        self.features = <Feature*>self.storage.reserve(self.count * sizeof(Feature))
        memcpy(self.features, (<Bag>prepared).memory.data, self.count * sizeof(Feature))
        return 0


cdef plain(key):
    """One spelling for keys that a dict takes as equal, such as 1, 1.0, True and numpy's 1."""
    if isinstance(key, np.generic):
        key = key.item()
    if isinstance(key, tuple):
        return tuple([plain(part) for part in key])
    if isinstance(key, int) or isinstance(key, float) and key.is_integer():
        return int(key)
    if key is None or isinstance(key, (str, bytes)) or isinstance(key, float) and isfinite(key):
        return key
    raise TypeError(f"a feature must be a string, a number or a tuple of them, not {key!r}")


cpdef bytes encode_key(key):
    """The stored name of a dict key."""
    if isinstance(key, str):
        return b"w" + key.encode("utf-8", "surrogatepass")
    return b"l" + repr(plain(key)).encode()
