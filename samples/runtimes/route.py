"""Two threads, and two methods of one name."""

import threading


class Near:
    def cost(self, stops: int) -> int:
        total = 0
        for stop in range(stops):
            total += stop % 7
        return total


class Far:
    def cost(self, stops: int) -> int:
        return sum(stop * stop for stop in range(stops))


worker = threading.Thread(target=Far().cost, args=(1_500_000,), name="worker")
worker.start()
Near().cost(2_000_000)
worker.join()
Far().cost(500_000)
