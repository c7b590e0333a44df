# Which examples a stream has taught, so that repeats count once and corrections can be undone.

cdef struct Entry:  # the same fields as ENTRY
    uint64_t key  # a hash of id and text; 0 in a slot that holds nothing
    double time  # the event time that it was weighted by
    uint64_t order  # where its latest event stands in the stream; the programs give it meaning
    unsigned short label
    unsigned short overruled  # one more than a label that a correction overruled; else 0
    int32_t copies  # now counted. An entry with none is a tombstone: the example was forgotten.

ENTRY = np.dtype([
    ("key", "<u8"), ("time", "<f8"), ("order", "<u8"), ("label", "<u2"), ("overruled", "<u2"),
    ("copies", "<i4"),
])

cdef enum:
    LOOK_AHEAD = 8  # examples whose slots are fetched from memory while an earlier one is recorded
    COPIES_SEARCHED = 1000  # of one example, for the copy that has a given time


cdef uint64_t ID_BIT = 2  # set in the key of an example that has an id
HAS_ID = ID_BIT


cdef inline uint64_t example_key(id, text, label) except 0:
    """An example is its id and text. Without an id it is its text and label, and may recur."""
    if id is None:
        return hash_text(as_text(text), hash_text(as_text(label), 2)) & ~ID_BIT
    return hash_text(as_text(text), hash_text(as_text(id), 1)) | ID_BIT


cdef inline uint64_t copy_key(uint64_t key, uint64_t number) noexcept:
    """With a half-life, each copy of an example after the first has an entry for its own time."""
    return mix(key ^ number, 0x9E3779B97F4A7C15ULL) & ~ID_BIT | 1


@cython.final
cdef class Ledger:
    """The last `capacity` distinct examples, in a ring."""

    cdef Index index
    cdef Buffer storage
    cdef Entry* ring
    cdef readonly Py_ssize_t capacity, written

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

    cdef inline void clear(self, Py_ssize_t row) noexcept:
        self.index.remove(self.ring[row].key, row)
        self.ring[row] = Entry(0, 0, 0, 0, 0, 0)

    def admit(self, list ids, list texts, list labels, dict numbers, const uint64_t[::1] orders,
              bint timed, Py_ssize_t start, Py_ssize_t stop):
        """Record examples from `start`, up to the first that needs more than counting.

        Returns where that one is. If `timed`, each gets an entry, for `set_times` to complete.
        """
        cdef Py_ssize_t i, row, hashed = start
        cdef uint64_t key
        cdef uint64_t keys[LOOK_AHEAD]
        cdef unsigned short label
        if not 0 <= start <= stop <= min(len(ids), len(texts), len(labels), orders.shape[0]):
            raise IndexError("the range lies outside the batch")
        self.reserve(stop - start)
        for i in range(start, stop):
            while hashed < min(i + LOOK_AHEAD, stop):
                keys[hashed % LOOK_AHEAD] = key = example_key(ids[hashed], texts[hashed], labels[hashed])
                prefetch(self.index.home(key))
                hashed += 1
            if self.written >= self.capacity:  # the slot of an entry that is about to leave
                prefetch(self.index.home(self.ring[(self.written + LOOK_AHEAD) % self.capacity].key))
            key = keys[i % LOOK_AHEAD]
            row, label = self.find(key), numbers[labels[i]]
            if row < 0:
                self.append(Entry(key, 0, orders[i], label, 0, 1))
            elif key & ID_BIT or self.ring[row].copies <= 0 or self.ring[row].label != label:
                return i
            else:
                self.add_copy_at(row, 0, timed)
        return stop

    cdef inline void add_copy_at(self, Py_ssize_t row, double time, bint timed) noexcept:
        cdef Entry first = self.ring[row]
        self.ring[row].copies += 1
        if timed:
            self.append(Entry(copy_key(first.key, first.copies), time, 0, first.label, 0, 1))

    def set_times(self, list times):
        """Give the entries that were added last their times."""
        cdef Py_ssize_t back
        for back in range(1, min(len(times), self.written, self.capacity) + 1):
            self.ring[(self.written - back) % self.capacity].time = times[len(times) - back]

    def key(self, id, text, label):
        return example_key(id, text, label)

    def get(self, uint64_t key):
        """The entry's fields after its key, or None."""
        cdef Py_ssize_t row = self.find(key)
        if row < 0:
            return None
        cdef Entry* entry = self.ring + row
        return entry.time, entry.order, entry.label, entry.overruled, entry.copies

    def put(self, uint64_t key, double time, uint64_t order, unsigned short label,
            unsigned short overruled, int32_t copies):
        """A known entry is changed in its place, so that corrections use up no history."""
        cdef Py_ssize_t row = self.find(key)
        if row < 0:
            self.reserve(1)
            self.append(Entry(key, time, order, label, overruled, copies))
        else:
            self.ring[row] = Entry(key, time, order, label, overruled, copies)

    def add_copy(self, uint64_t key, double time, bint timed):
        self.reserve(1)
        self.add_copy_at(self.counted_row(key), time, timed)

    def remove_copy(self, uint64_t key, wanted_time):
        """Take one copy out, and return its time: `wanted_time` if it has one, else the latest."""
        cdef Py_ssize_t row = self.counted_row(key), other, number
        cdef Entry* first = self.ring + row
        first.copies -= 1
        cdef Py_ssize_t last = self.find(copy_key(key, first.copies)) if first.copies else -1
        cdef double time = first.time
        if last >= 0:
            time = self.ring[last].time
            for number in range(min(first.copies, COPIES_SEARCHED) if wanted_time != time else 0):
                other = self.find(copy_key(key, number)) if number else row
                if other >= 0 and wanted_time == self.ring[other].time:
                    self.ring[other].time, time = time, wanted_time
                    break
            self.clear(last)
        elif not first.copies:
            # A merge can leave two entries under one key. A tombstone must not hide the other.
            self.index.remove(key, row)
            if self.find(key) < 0:
                self.index.add(key, row)
            else:
                self.ring[row] = Entry(0, 0, 0, 0, 0, 0)
        return time

    cdef Py_ssize_t counted_row(self, uint64_t key) except -1:
        cdef Py_ssize_t row = self.find(key)
        if row < 0 or self.ring[row].copies <= 0:
            raise KeyError(key)
        return row

    def entries(self):
        """A copy of the ring, oldest first. Empty slots keep their place, as zeros."""
        cdef Py_ssize_t size = min(self.written, self.capacity)
        cdef Py_ssize_t oldest = self.written % self.capacity if self.written > size else 0
        copy = np.empty(size, ENTRY)
        cdef Entry[::1] out = copy
        if size:
            memcpy(&out[0], self.ring + oldest, (size - oldest) * sizeof(Entry))
            memcpy(&out[0] + size - oldest, self.ring, oldest * sizeof(Entry))
        return copy
