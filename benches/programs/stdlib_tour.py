"""Exercises much of CPython, for a large and varied profile."""

import ast
import collections
import decimal
import difflib
import inspect
import json
import pickle
import re
import sys


def tour(rounds: int) -> None:
    for module in (collections, difflib, inspect, json, pickle, re)[:rounds]:
        source = inspect.getsource(module)
        tree = ast.parse(source)
        compile(tree, module.__name__, "exec")
        words = collections.Counter(re.findall(r"\w+", source))
        json.loads(json.dumps(pickle.loads(pickle.dumps(words))))
        sum(decimal.Decimal(count) / 7 for count in words.values())


tour(int(sys.argv[1]))
