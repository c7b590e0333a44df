# The counts: a row for each feature, in order of first sight, and a column for each class.

cdef extern from *:
    const size_t HASH "sizeof(uint64_t)"  # the bytes of a row's hash
    const size_t COUNT "sizeof(double)"  # and of each of its counts

cdef double DUST = 1e-9  # a count this small beside the amount taken from it is rounding error


@cython.final
cdef class Table:
    """A row is the feature's hash, then its counts, so that one cache miss fetches both."""

    cdef Index index
    cdef Buffer rows, names, ends, work
    cdef Py_ssize_t used  # rows, including removed ones
    cdef size_t stride
    cdef readonly Py_ssize_t size, classes

    def __cinit__(self):
        self.index, self.rows, self.names, self.ends = Index(), Buffer(), Buffer(), Buffer()
        self.work = Buffer()
        self.stride = HASH
        self.reserve(0, 0)
        self.offsets()[0] = 0

    cdef inline size_t* offsets(self) noexcept nogil:
        return <size_t*>self.ends.data

    cdef inline uint64_t* hash(self, Py_ssize_t row) noexcept nogil:
        return <uint64_t*>(self.rows.data + row * self.stride)

    cdef inline double* counts(self, Py_ssize_t row) noexcept nogil:
        return <double*>(self.rows.data + row * self.stride + HASH)

    cdef inline int reserve(self, Py_ssize_t rows, size_t name_bytes) except -1:
        self.index.reserve(self.size + rows)
        self.rows.reserve((self.used + rows) * self.stride)
        self.ends.reserve((self.used + rows + 1) * sizeof(size_t))
        self.names.reserve((self.offsets()[self.used] if self.used else 0) + name_bytes)
        return 0

    cdef inline Py_ssize_t find(self, char kind, const char* name, size_t size) noexcept nogil:
        """The row of a feature whose name lies in a Buffer, or -1."""
        return self.index.find(hash_name(kind, name, size), self.rows.data, self.stride)

    cdef void guess(self, Feature* features, Py_ssize_t count) noexcept nogil:
        """Set each feature's row to the first that may be its own, and ask for that memory."""
        cdef const uint64_t* slots = self.index.slots
        cdef const char* rows = self.rows.data
        cdef size_t at, stride = self.stride, mask = self.index.mask
        cdef int shift = self.index.shift
        cdef Feature* feature = features
        cdef Feature* end = feature + count
        cdef uint64_t slot, hash
        while feature < end:
            hash = feature.hash
            at = hash >> shift
            # Most features are in their first slot or the next. Choosing by arithmetic, not by a
            # branch, spares the processor a wrong prediction.
            at = (at + ((slots[at] != 0) & ((slots[at] ^ hash) >> 32 != 0))) & mask
            slot = slots[at]
            while (slot != 0) & ((slot ^ hash) >> 32 != 0):
                at = (at + 1) & mask
                slot = slots[at]
            feature.row = <uint32_t>slot - 1
            prefetch(rows + feature.row * stride)
            feature += 1

    cdef void confirm(self, Feature* features, Py_ssize_t count) noexcept nogil:
        """Correct the rare guess that shares only half of its hash."""
        cdef const char* rows = self.rows.data
        cdef size_t stride = self.stride
        cdef Feature* feature = features
        cdef const void* found
        cdef Py_ssize_t i
        for i in range(count):
            found = <const void*>(rows + feature.row * stride) if feature.row >= 0 else <const void*>feature
            if load(found) != feature.hash:
                feature.row = self.index.find(feature.hash, rows, stride)
            feature += 1

    cdef double add(self, Feature* features, Py_ssize_t count, Py_ssize_t column, double weight) except -1:
        """Count a document that has been looked up; return how much was added."""
        cdef Feature** new = <Feature**>self.work.reserve(count * sizeof(Feature*))
        cdef size_t name_bytes = 0
        cdef double total = 0
        cdef Py_ssize_t i, news = 0
        for i in range(count):
            new[news] = features + i
            news += features[i].row < 0
            name_bytes += features[i].size + 1
        self.reserve(news, name_bytes)
        for i in range(news):
            new[i].row = self.append(new[i])
        for i in range(count):
            self.counts(features[i].row)[column] += features[i].count * weight
            total += features[i].count
        return total * weight

    cdef inline Py_ssize_t append(self, Feature* feature) noexcept nogil:
        cdef Py_ssize_t row = self.used
        cdef size_t start = self.offsets()[row]
        self.names.data[start] = feature.kind
        # Buffers have slack for a copy of fixed size, which needs no call and no branches.
        memcpy(self.names.data + start + 1, feature.name, SLACK)
        if feature.size > SLACK:
            memcpy(self.names.data + start + 1, feature.name, feature.size)
        self.offsets()[row + 1] = start + 1 + feature.size
        memset(self.hash(row), 0, SLACK)
        if self.stride > SLACK:
            memset(self.hash(row), 0, self.stride)
        self.hash(row)[0] = feature.hash
        self.index.add(feature.hash, row)
        self.used += 1
        self.size += 1
        return row

    cdef bint holds(self, Feature* features, Py_ssize_t count, Py_ssize_t column, double weight) noexcept:
        for feature in features[:count]:
            if feature.count and (
                feature.row < 0
                or self.counts(feature.row)[column] < feature.count * weight * (1 - DUST)
            ):
                return False
        return True

    cdef double subtract(self, Feature* features, Py_ssize_t count, Py_ssize_t column, double weight,
                         double negligible) except -1:
        """Uncount a document, and remove the features that are left with nothing.

        A count stops at zero, and becomes zero if it would be `negligible` or rounding error.
        """
        cdef double* counts
        cdef double amount, total = 0
        cdef Py_ssize_t c
        for feature in features[:count]:
            if feature.row < 0 or not self.hash(feature.row)[0]:
                continue
            counts, amount = self.counts(feature.row), feature.count * weight
            if counts[column] - amount <= max(amount * DUST, negligible):
                amount = counts[column]
            counts[column] -= amount
            total += amount
            for c in range(self.classes):
                if counts[c]:
                    break
            else:
                self.index.remove(feature.hash, feature.row)
                self.hash(feature.row)[0] = 0
                self.size -= 1
        if self.used > 2 * self.size + 1024:
            self.compact()
        return total

    cdef void compact(self) noexcept:
        """Close the gaps that removed rows left, keeping the order of the others."""
        cdef size_t* offsets = self.offsets()
        cdef Py_ssize_t row, kept = 0
        cdef size_t start, size
        if self.used == self.size:
            return
        with nogil:
            for row in range(self.used):
                if self.hash(row)[0]:
                    start, size = offsets[row], offsets[row + 1] - offsets[row]
                    memmove(self.names.data + offsets[kept], self.names.data + start, size)
                    memmove(self.hash(kept), self.hash(row), self.stride)
                    offsets[kept + 1] = offsets[kept] + size
                    kept += 1
            self.used = kept
            self.index.clear()
            for row in range(kept):
                prefetch(self.index.home(self.hash(min(row + 16, kept - 1))[0]))
                self.index.add(self.hash(row)[0], row)

    cdef view(self):
        """The counts as an array that is valid until the table next changes."""
        self.compact()
        cdef double[::1] cells = <double[:max(self.used * (self.classes + 1), 1)]><double*>self.rows.data
        return np.asarray(cells)[:self.used * (self.classes + 1)].reshape(-1, self.classes + 1)[:, 1:]

    cdef int add_column(self) except -1:
        cdef Py_ssize_t row
        cdef size_t stride = self.stride + COUNT
        cdef char* rows = self.rows.reserve(self.used * stride)
        for row in reversed(range(self.used)):
            memmove(rows + row * stride, rows + row * self.stride, self.stride)
            memset(rows + row * stride + self.stride, 0, COUNT)
        self.stride = stride
        self.classes += 1
        return 0

    cdef void drop_column(self, Py_ssize_t column) noexcept:
        cdef Py_ssize_t row
        cdef size_t stride = self.stride - COUNT, before = HASH + COUNT * column
        cdef char* rows = self.rows.data
        for row in range(self.used):
            memmove(rows + row * stride, rows + row * self.stride, before)
            memmove(rows + row * stride + before, rows + row * self.stride + before + COUNT, stride - before)
        self.stride = stride
        self.classes -= 1

    cdef int keep(self, const unsigned char[::1] wanted) except -1:
        """Remove the rows of `view` that are not wanted."""
        cdef Py_ssize_t row
        for row in range(self.used):
            if not wanted[row]:
                self.hash(row)[0] = 0
                self.size -= 1
        self.compact()
        return 0

    cdef tuple spellings(self):
        """All names end to end, and the size of each."""
        cdef Py_ssize_t row
        self.compact()
        sizes = np.empty(self.used, np.uint32)
        cdef uint32_t[::1] out = sizes
        for row in range(self.used):
            out[row] = self.offsets()[row + 1] - self.offsets()[row]
        return np.frombuffer(self.names.data[:self.offsets()[self.used]], np.uint8), sizes

    cdef int absorb(self, const unsigned char[::1] names, const uint32_t[::1] sizes,
                    const double[:, :] counts, const Py_ssize_t[::1] columns) except -1:
        """Add the rows of another table, whose columns are ours numbered `columns`."""
        cdef Py_ssize_t i, c, row, rows = sizes.shape[0]
        if (counts.shape[0] != rows or counts.shape[1] != columns.shape[0]
                or not np.all(sizes) or np.sum(sizes, dtype=np.uint64) != names.shape[0]):
            raise ValueError("the features' names and counts do not fit together")
        if not rows:
            return 0
        cdef Buffer padded = Buffer(), hashed = Buffer()
        cdef char* first = padded.reserve(names.shape[0])
        cdef char* name = first
        cdef uint64_t* hashes = <uint64_t*>hashed.reserve(sizeof(uint64_t) * rows)
        cdef Feature feature
        self.reserve(rows, names.shape[0])
        with nogil:
            memcpy(first, &names[0], names.shape[0])
            for i in range(rows):
                hashes[i] = hash_name(name[0], name + 1, sizes[i] - 1)
                name += sizes[i]
            name = first
            for i in range(rows):
                prefetch(self.index.home(hashes[min(i + 16, rows - 1)]))
                row = self.index.find(hashes[i], self.rows.data, self.stride)
                if row < 0:
                    feature.hash, feature.kind = hashes[i], name[0]
                    feature.name, feature.size = name + 1, sizes[i] - 1
                    row = self.append(&feature)
                for c in range(columns.shape[0]):
                    self.counts(row)[columns[c]] += counts[i, c]
                name += sizes[i]
        return 0
