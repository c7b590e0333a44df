# Which examples a stream has taught, so that repeats count once and corrections can be undone.

cdef struct Entry:  # the same fields as ENTRY
    uint64_t key  # a hash of id and text; 0 once forgotten
    double time  # the event time that it was weighted by
    uint32_t label
    uint32_t copies

ENTRY = np.dtype([("key", "<u8"), ("time", "<f8"), ("label", "<u4"), ("copies", "<u4")])


cdef uint64_t ID_BIT = 2  # set in the key of an example that has an id
HAS_ID = ID_BIT


cdef inline uint64_t example_key(id, text, label) except 0:
    """An example is its id and text. Without an id it is its text and label, and may recur."""
    if id is None:
        return hash_text(as_text(text), hash_text(as_text(label), 2)) & ~ID_BIT
    return hash_text(as_text(text), hash_text(as_text(id), 1)) | ID_BIT


@cython.final
cdef class Ledger:
    """The last `capacity` distinct examples, in a ring."""

    cdef Index index
    cdef Buffer storage
    cdef Entry* ring
    cdef Py_ssize_t capacity, written

    def __init__(self, Py_ssize_t capacity, const Entry[::1] entries):
        if capacity < 1:
            raise ValueError("a ledger needs room for one entry")
        self.index, self.storage, self.capacity = Index(), Buffer(), capacity
        cdef Py_ssize_t i, count = entries.shape[0]
        self.reserve(count)
        with nogil:
            for i in range(max(count - capacity, 0), count):
                prefetch(self.index.home(entries[min(i + 16, count - 1)].key))
                self.append(entries[i])

    cdef int reserve(self, Py_ssize_t more) except -1:
        cdef Py_ssize_t size = min(self.written + more, self.capacity)
        self.ring = <Entry*>self.storage.reserve(size * sizeof(Entry))
        return self.index.reserve(size)

    cdef inline Py_ssize_t find(self, uint64_t key) noexcept:
        return self.index.find(key, self.storage.data, sizeof(Entry))

    cdef inline void append(self, Entry entry) noexcept nogil:
        cdef Py_ssize_t row = self.written % self.capacity
        if self.written >= self.capacity and self.ring[row].key:
            self.index.remove(self.ring[row].key, row)
        self.ring[row] = entry
        if entry.key:
            self.index.add(entry.key, row)
        self.written += 1

    def admit(self, list ids, list texts, list labels, dict numbers, double time,
              Py_ssize_t start, Py_ssize_t stop):
        """Record examples from `start`; return where the first whose id and text are known lies."""
        cdef Py_ssize_t i, row
        cdef uint64_t key, following = 0
        if not 0 <= start <= stop <= min(len(ids), len(texts), len(labels)):
            raise IndexError("the range lies outside the batch")
        self.reserve(stop - start)
        for i in range(start, stop):
            key = following if i > start else example_key(ids[i], texts[i], labels[i])
            if i + 1 < stop:
                following = example_key(ids[i + 1], texts[i + 1], labels[i + 1])
                prefetch(self.index.home(following))
            row = self.find(key)
            if row < 0:
                self.append(Entry(key, time, numbers[labels[i]], 1))
            elif ids[i] is None:
                self.ring[row].copies += 1
                self.ring[row].time = time
            else:
                return i
        return stop

    def get(self, id, text, label):
        """The label's number and the time under which an example was learned, or None."""
        cdef Py_ssize_t row = self.find(example_key(id, text, label))
        return None if row < 0 else (self.ring[row].label, self.ring[row].time)

    def remove(self, id, text, label):
        """Drop one copy of an example."""
        cdef Py_ssize_t row = self.find(example_key(id, text, label))
        if row < 0:
            raise KeyError(id)
        self.ring[row].copies -= 1
        if not self.ring[row].copies:
            self.index.remove(self.ring[row].key, row)
            self.ring[row] = Entry(0, 0, 0, 0)

    def entries(self):
        """A copy of the ring, oldest first. Forgotten entries keep their place, as zeros."""
        cdef Py_ssize_t size = min(self.written, self.capacity)
        cdef Py_ssize_t oldest = self.written % self.capacity if self.written > size else 0
        copy = np.empty(size, ENTRY)
        cdef Entry[::1] out = copy
        if size:
            memcpy(&out[0], self.ring + oldest, (size - oldest) * sizeof(Entry))
            memcpy(&out[0] + size - oldest, self.ring, oldest * sizeof(Entry))
        return copy
