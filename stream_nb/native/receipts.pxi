# Proof that an example was learned, for when eviction or decay has made the counts unable to tell.

cdef struct Receipt:  # the same fields as RECEIPT
    uint64_t key  # a hash of text, label and the caller's timestamp; 0 in a row that is free
    double time  # the time that the clock admitted for that timestamp
    uint64_t copies

RECEIPT = np.dtype([("key", "<u8"), ("time", "<f8"), ("copies", "<u8")])


cdef inline uint64_t receipt_key(text, label, double stamp) except 0:
    # Python hashes numbers alike in every process, but not strings.
    cdef uint64_t state = hash_text(as_text(label), 3) if isinstance(label, str) else <uint64_t>hash(label)
    return hash_text(as_text(text), state ^ load(&stamp))


@cython.final
cdef class Receipts:
    """The last `capacity` examples, in a ring.

    Most models never unlearn, so the index is built only when a receipt is first asked for.
    """

    cdef Buffer storage
    cdef Index index  # None until then
    cdef Py_ssize_t capacity, written

    def __init__(self, Py_ssize_t capacity):
        self.storage, self.capacity = Buffer(), capacity

    cdef int append(self, Receipt receipt) except -1:
        cdef Py_ssize_t row = self.written % self.capacity
        cdef Receipt* ring = <Receipt*>self.storage.reserve((row + 1) * sizeof(Receipt))
        if self.index is not None and self.written >= self.capacity and ring[row].key:
            self.index.remove(ring[row].key, row)
        ring[row] = receipt
        self.written += 1
        return 0 if self.index is None else self.enter(row)

    cdef int enter(self, Py_ssize_t row) except -1:
        """Index a row. It takes over an equal receipt, so that repeats do not crowd the index."""
        cdef Receipt* ring = <Receipt*>self.storage.data
        self.index.reserve(min(self.written, self.capacity))
        cdef Py_ssize_t twin = self.index.find(ring[row].key, self.storage.data, sizeof(Receipt))
        if twin >= 0 and ring[twin].time == ring[row].time:
            ring[row].copies += ring[twin].copies
            self.free(twin)
        self.index.add(ring[row].key, row)
        return 0

    cdef void free(self, Py_ssize_t row) noexcept:
        cdef Receipt* ring = <Receipt*>self.storage.data
        self.index.remove(ring[row].key, row)
        ring[row] = Receipt(0, 0, 0)

    cpdef add(self, text, label, double stamp=0, double time=0):
        self.append(Receipt(receipt_key(text, label, stamp), time, 1))

    def add_each(self, list texts, list labels, list stamps=None, list times=None):
        if stamps is None:
            for text, label in zip(texts, labels):
                self.add(text, label)
        else:
            for text, label, stamp, time in zip(texts, labels, stamps, times):
                self.add(text, label, stamp, time)

    def extend(self, const Receipt[::1] receipts):
        cdef Py_ssize_t i
        for i in range(receipts.shape[0]):
            if receipts[i].key and receipts[i].copies:
                self.append(receipts[i])

    def take(self, text, label, double stamp):
        """Remove an example's receipt and return its admitted time; None if there is none."""
        cdef uint64_t key = receipt_key(text, label, stamp)
        cdef Receipt* ring = <Receipt*>self.storage.data
        cdef Py_ssize_t row
        if self.index is None:
            self.index = Index()
            for row in range(min(self.written, self.capacity)):
                self.enter(row)
        row = self.index.find(key, self.storage.data, sizeof(Receipt))
        if row < 0:
            return None
        time = ring[row].time
        ring[row].copies -= 1
        if not ring[row].copies:
            self.free(row)
        return time

    def entries(self):
        """A copy, oldest first."""
        cdef Py_ssize_t size = min(self.written, self.capacity)
        ring = np.frombuffer(self.storage.data[:size * sizeof(Receipt)] if size else b"", RECEIPT)
        return np.roll(ring, -(self.written % self.capacity))
