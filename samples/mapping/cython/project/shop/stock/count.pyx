# cython: language_level=3
cimport cython
from shop.stock.limits cimport at_most

include "bins.pxi"

ctypedef fused number:
    int
    double

cdef number first(number[::1] values):
    return values[0]

@cython.boundscheck(False)
@cython.wraparound(False)
@cython.cdivision(True)
def total(number[::1] values):
    cdef number sum = first(values)
    for at in range(1, len(values)):
        sum += values[at]
    return sum

def größe(int size):
    return (lambda unit: size * unit)(2)

def visit(price, int rounds):
    return [price(item) for item in range(rounds)]

cdef public int exported(int size):
    return 2 * size
