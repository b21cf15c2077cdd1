import sys

from shop.report import report

report(int(sys.argv[1]))
