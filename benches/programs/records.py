"""usage: python3 records.py SECONDS. Encodes, decodes, searches and sorts records."""

import collections
import json
import re
import sys
import time


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


while time.process_time() < float(sys.argv[1]):
    records = [{"a": i, "b": str(i) * 3, "c": [i / 3] * 4} for i in range(300)]
    text = json.dumps(records)
    json.loads(text)
    words = re.findall(r"\w+", text)
    collections.Counter(words).most_common(5)
    sorted(words, key=lambda word: (len(word), word))
    fibonacci(14)
