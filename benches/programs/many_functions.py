"""Writes and runs an application of many modules, for a large profile from cProfile."""

import random
import sys
from collections.abc import Callable

FUNCTIONS_PER_MODULE = 40
CALLEES = 4

functions: list[Callable[[int], int]] = []


def source(first: int, count: int, chance: random.Random) -> str:
    """A module whose functions call earlier ones, and now and then a later one."""
    lines = []
    for number in range(first, first + FUNCTIONS_PER_MODULE):
        reach = count if chance.random() < 0.02 else number + 1
        calls = [f"functions[{chance.randrange(reach)}](depth - 1)" for _ in range(CALLEES)]
        lines += [
            f"def handle_request_{number}(depth):",
            f"    return {' + '.join(calls)} if depth else len(str(depth))",
            f"functions.append(handle_request_{number})",
        ]
    return "\n".join(lines)


def main(modules: int) -> None:
    chance = random.Random(1)
    for module in range(modules):
        text = source(module * FUNCTIONS_PER_MODULE, modules * FUNCTIONS_PER_MODULE, chance)
        path = f"/srv/app/site-packages/service/part{module % 20}/module{module}.py"
        exec(compile(text, path, "exec"), {"functions": functions})  # noqa: S102
    for function in functions:
        function(2)


main(int(sys.argv[1]))
