# Memory that grows.

cdef extern from *:
    """
    #include <sys/mman.h>
    /* Large tables are read at random, so with small pages most reads would also miss the TLB.
       Only whole, aligned huge pages avoid that, and malloc gives neither. */
    #define HUGE_PAGE ((size_t)2 << 20)

    static size_t block_size(size_t wanted) {
        size_t step = wanted < HUGE_PAGE / 2 ? 64 : HUGE_PAGE;
        return (wanted + step - 1) / step * step;
    }

    static void free_block(char *block, size_t size) {
        if (size < HUGE_PAGE) free(block); else munmap(block, size);
    }

    static char *new_block(size_t size) {
        if (size < HUGE_PAGE) return aligned_alloc(64, size);
        char *room = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        if (room == MAP_FAILED) return NULL;
        size_t before = -(size_t)room % HUGE_PAGE;
        if (before) munmap(room, before);
        munmap(room + before + size, HUGE_PAGE - before);
    #ifdef MADV_HUGEPAGE
        madvise(room + before, size, MADV_HUGEPAGE);
    #endif
        return room + before;
    }

    /* As realloc: on failure the old block stays. */
    static char *grow_block(char *old, size_t old_size, size_t size) {
        char *block = new_block(size);
        if (!block || !old) return block;
    #ifdef MREMAP_FIXED
        if (old_size >= HUGE_PAGE) {  /* moves the pages, so that they never exist twice */
            block = mremap(old, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, block);
            return block == MAP_FAILED ? NULL : block;
        }
    #endif
        memcpy(block, old, old_size);
        free_block(old, old_size);
        return block;
    }
    """
    # Each size given to these is one that `block_size` has returned.
    size_t block_size(size_t) noexcept nogil
    char* new_block(size_t) noexcept nogil
    char* grow_block(char*, size_t, size_t) noexcept nogil
    void free_block(char*, size_t) noexcept nogil
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil

cdef enum:
    CACHE_LINE = 64
    SLACK = 32  # bytes past a buffer's size that may be touched, so that short names need no exact sizes


@cython.final
cdef class Buffer:
    """Raw memory that starts on a cache line, grows geometrically and is freed with its owner."""

    cdef char* data
    cdef size_t capacity

    def __dealloc__(self):
        free_block(self.data, self.capacity)

    cdef inline char* reserve(self, size_t size) except NULL nogil:
        if size + SLACK > self.capacity:
            self.grow(block_size(size + size // 2 + SLACK))
        return self.data

    cdef int grow(self, size_t size) except -1 nogil:
        cdef char* data = grow_block(self.data, self.capacity, size)
        if data == NULL:
            with gil:
                raise MemoryError()
        self.data, self.capacity = data, size
        return 0
