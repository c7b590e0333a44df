# The model's lock. It is here because a lock written in Python would cost a tenth of a single call.

@cython.final
cdef class Lock:
    """`with lock:` is exclusive and reentrant. Threads that only score a batch share it instead.

    A thread that waits for readers to finish holds the mutex, so new readers cannot starve it.
    """

    cdef object take_mutex, release_mutex
    cdef object reading  # a plain lock, held while there are readers
    cdef Py_ssize_t readers  # changed only with the GIL
    cdef object __weakref__

    def __cinit__(self):
        mutex = threading.RLock()
        self.take_mutex, self.release_mutex = mutex.acquire, mutex.release
        self.reading = threading.Lock()

    def __enter__(self):
        self.take_mutex()
        try:
            if self.readers:
                with self.reading:
                    pass
        except BaseException:  # Ctrl-C
            self.release_mutex()
            raise

    def __exit__(self, kind, error, traceback):
        self.release_mutex()

    def start_reading(self):
        """Until `stop_reading`, this thread must not take the lock: it would wait for itself."""
        self.take_mutex()
        if not self.readers:
            self.reading.acquire()
        self.readers += 1
        self.release_mutex()

    def stop_reading(self):
        self.readers -= 1
        if not self.readers:
            self.reading.release()
