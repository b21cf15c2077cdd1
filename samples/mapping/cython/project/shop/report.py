from array import array

from shop.stock import count


def report(rounds: int) -> None:
    def price(item: int) -> int:
        return sum(item * n % 7 for n in range(20))

    count.visit(price, rounds)
    count.total(array("i", range(100)))
    count.total(array("d", range(100)))
    count.größe(count.Bin(3).weight)
    list(count.Bin(3).items())
