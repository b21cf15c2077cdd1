# cython: language_level=3

cdef bint is_prime(long n):
    cdef long d = 2
    while d * d <= n:
        if n % d == 0:
            return False
        d += 1
    return n > 1

def primes(long limit):
    for n in range(limit):
        if is_prime(n):
            yield n

def sum_primes(limit):
    return sum(primes(limit))
