# What every table here is made of: a hash, and an index from hash to row.

cdef extern from *:
    ctypedef unsigned long long uint128 "unsigned __int128"
    int trailing_zeros "__builtin_ctzll"(uint64_t) noexcept nogil


cdef inline uint64_t mix(uint64_t a, uint64_t b) noexcept nogil:
    cdef uint128 product = <uint128>a * b
    return <uint64_t>product ^ <uint64_t>(product >> 64)


cdef inline uint64_t load(const void* at) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, at, 8)
    return word


# Drawn anew in each process, so that nobody can compose posts whose features collide.
cdef uint64_t SEEDS[3]
SEEDS[:] = [int.from_bytes(os.urandom(8)) for _ in range(3)]

cdef unsigned char KEEP[32]  # loading from KEEP + 16 - n gives a mask for the first n bytes
KEEP[:] = [255] * 16 + [0] * 16


cdef inline uint64_t hash_name(char kind, const char* name, size_t size) noexcept nogil:
    """Hash a feature that lies in a Buffer. Never 0, which marks a removed row."""
    cdef uint64_t state = SEEDS[0] + <uint64_t>kind + (size << 8)
    while size > 16:
        state = mix(load(name) ^ SEEDS[1], load(name + 8) ^ state)
        name += 16
        size -= 16
    state = mix((load(name) & load(KEEP + 16 - size)) ^ SEEDS[1],
                (load(name + 8) & load(KEEP + 24 - size)) ^ SEEDS[2]) ^ state
    return mix(state, 0x9E3779B97F4A7C15ULL) | 1


cdef uint64_t hash_text(str text, uint64_t state) noexcept:
    """Hash a string alike in every process. Snapshots store these: it must never change."""
    cdef const char* at = <const char*>PyUnicode_DATA(<PyObject*>text)
    cdef int width = PyUnicode_KIND(<PyObject*>text)
    cdef size_t size = PyUnicode_GET_LENGTH(<PyObject*>text) * width
    cdef uint64_t last = 0
    state = mix(state ^ 0x243F6A8885A308D3ULL, (size * 8 + width) ^ 0x13198A2E03707344ULL)
    while size >= 8:
        state = mix(state ^ load(at), 0xA4093822299F31D1ULL) + state
        at += 8
        size -= 8
    memcpy(&last, at, size)
    return mix(mix(state ^ last, 0xA4093822299F31D1ULL) + state, 0x9E3779B97F4A7C15ULL) | 1


@cython.final
cdef class Index:
    """Finds a row by its hash, with linear probing. The rows, and whole hashes, are the owner's.

    A slot holds the upper half of the hash above row + 1. The slot's place comes from the same
    half, so growing and deleting never touch the rows.
    """

    cdef uint64_t* slots
    cdef size_t mask
    cdef int shift

    def __cinit__(self):
        self.reserve(1)

    def __dealloc__(self):
        free_block(<char*>self.slots, block_size((self.mask + 1) * sizeof(uint64_t)))

    cdef inline int reserve(self, size_t rows) except -1:
        if 2 * rows > self.mask:
            self.grow(rows)
        return 0

    cdef int grow(self, size_t rows) except -1:
        cdef uint64_t* old = self.slots
        cdef uint64_t slot
        cdef size_t at, filled = 0, old_size = self.mask + 1 if old else 0
        cdef int bits = 4
        while (<size_t>1 << bits) <= 2 * rows:
            bits += 1
        cdef uint64_t* slots = <uint64_t*>new_block(block_size(sizeof(uint64_t) << bits)) if bits < 32 else NULL
        if slots == NULL:
            raise MemoryError()
        self.slots, self.mask, self.shift = slots, (<size_t>1 << bits) - 1, 64 - bits
        self.clear()
        for at in range(old_size):  # close the gaps first: a branch on each would be mispredicted
            old[filled] = slot = old[at]
            filled += slot != 0
        for at in range(filled):
            self.add(old[at], <uint32_t>old[at] - 1)
        free_block(<char*>old, block_size(old_size * sizeof(uint64_t)))
        return 0

    cdef inline void clear(self) noexcept nogil:
        memset(self.slots, 0, (self.mask + 1) * sizeof(uint64_t))

    cdef inline uint64_t* home(self, uint64_t hash) noexcept nogil:
        return self.slots + (hash >> self.shift)

    cdef inline Py_ssize_t find(self, uint64_t hash, const char* rows, size_t stride) noexcept nogil:
        """The row that starts with this hash, or -1."""
        cdef size_t at = hash >> self.shift
        cdef uint64_t slot = self.slots[at]
        while slot:
            if (slot ^ hash) >> 32 == 0 and load(rows + (<uint32_t>slot - 1) * stride) == hash:
                return <uint32_t>slot - 1
            at = (at + 1) & self.mask
            slot = self.slots[at]
        return -1

    cdef inline void add(self, uint64_t hash, size_t row) noexcept nogil:
        cdef size_t at = hash >> self.shift
        while self.slots[at]:
            at = (at + 1) & self.mask
        self.slots[at] = (hash >> 32 << 32) | (row + 1)

    cdef void remove(self, uint64_t hash, size_t row) noexcept nogil:
        cdef size_t hole = hash >> self.shift, at
        while <uint32_t>self.slots[hole] != row + 1:
            hole = (hole + 1) & self.mask
        at = (hole + 1) & self.mask
        while self.slots[at]:  # pull back each later slot that the hole would hide
            if (at - (self.slots[at] >> self.shift)) & self.mask >= (at - hole) & self.mask:
                self.slots[hole] = self.slots[at]
                hole = at
            at = (at + 1) & self.mask
        self.slots[hole] = 0
