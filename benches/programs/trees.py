"""usage: trees.py SECONDS

Prints the syntax tree of one of Python's own modules, so that stacks are deep and varied.
"""

import ast
import inspect
import sys
import time

tree = ast.parse(inspect.getsource(inspect))
while time.process_time() < float(sys.argv[1]):
    ast.unparse(tree)
