cdef inline int at_most(int value, int limit) noexcept:
    return value if value < limit else limit
