cdef class Bin:
    cdef int size

    def __cinit__(self, int size):
        self.size = at_most(size, 10)

    @property
    def weight(self):
        return exported(self.size)

    def items(self):
        for item in range(self.size):
            yield item
