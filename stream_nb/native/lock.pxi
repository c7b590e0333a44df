# The model's lock. It is here because a lock written in Python would cost a tenth of a single call.

@cython.final
cdef class Lock:
    """`with lock:` is exclusive and reentrant. `with Reading(lock):` is for scoring a batch.

    Both take the mutex, but a reader gives it up while the kernel scores, so that readers overlap.
    No Python code runs in that time, so not even a signal handler can come to wait for its own
    thread. A writer waits for the readers with the mutex held, so new ones cannot starve it.

    The numbers here are changed only with the GIL.
    """

    cdef PyThread_type_lock mutex
    cdef PyThread_type_lock reading  # held while there are readers
    cdef long owner  # the thread that holds the mutex,
    cdef Py_ssize_t depth  # and how many times
    cdef Py_ssize_t readers
    cdef object __weakref__

    def __cinit__(self):
        self.mutex, self.reading = PyThread_allocate_lock(), PyThread_allocate_lock()
        if self.mutex == NULL or self.reading == NULL:
            raise MemoryError()

    def __dealloc__(self):
        if self.mutex != NULL:
            PyThread_free_lock(self.mutex)
        if self.reading != NULL:
            PyThread_free_lock(self.reading)

    cdef inline void take_mutex(self) noexcept:
        cdef long thread = PyThread_get_thread_ident()
        if not (self.depth and self.owner == thread):
            wait_for(self.mutex)
            self.owner = thread
        self.depth += 1

    cdef inline void acquire(self) noexcept:
        self.take_mutex()
        if self.readers:
            wait_for(self.reading)
            PyThread_release_lock(self.reading)

    cdef inline void release(self) noexcept:
        self.depth -= 1
        if not self.depth:
            PyThread_release_lock(self.mutex)

    def __enter__(self):
        self.acquire()

    def __exit__(self, kind, error, traceback):
        self.release()

    cdef void step_aside(self) noexcept:
        """Become a reader, and let others have the mutex unless an outer block holds it too."""
        if not self.readers:
            wait_for(self.reading)
        self.readers += 1
        self.release()

    cdef void step_back(self) noexcept:
        self.readers -= 1
        if not self.readers:
            PyThread_release_lock(self.reading)
        self.take_mutex()


@cython.final
cdef class Reading:
    """Holds a lock without waiting for other readers. The block must not change the model."""

    cdef Lock lock

    def __cinit__(self, Lock lock not None):
        self.lock = lock

    def __enter__(self):
        self.lock.take_mutex()
        return self

    def __exit__(self, kind, error, traceback):
        self.lock.release()


cdef inline void wait_for(PyThread_type_lock lock) noexcept:
    if not PyThread_acquire_lock(lock, NOWAIT_LOCK):
        with nogil:
            PyThread_acquire_lock(lock, WAIT_LOCK)
