"""Balances accounts, with recursion, one decorator on several functions, and namesake methods."""

from collections.abc import Callable


def logged(function: Callable[[int], int]) -> Callable[[int], int]:
    def wrapper(size: int) -> int:
        return function(size)

    return wrapper


def spin(size: int) -> int:
    total = 0
    for number in range(size):
        total += number % 7
    return total


class Asset:
    def value(self) -> int:
        return spin(100_000)


class Debt:
    def value(self) -> int:
        return spin(200_000)


@logged
def audit(size: int) -> int:
    return spin(size) + Debt().value()


@logged
def close(size: int) -> int:
    return audit(size) + Asset().value()


@logged
def report(size: int) -> int:
    return spin(size)


def credit(depth: int) -> int:
    return spin(10_000) + (debit(depth - 1) if depth else 0)


def debit(depth: int) -> int:
    return spin(20_000) + credit(depth)


close(300_000)
report(400_000)
credit(8)
