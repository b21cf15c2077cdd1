# heaptrack, Massif, DHAT and pstats. The heap is CPython's, with its own pools turned off.

tour_under() {
  PYTHONMALLOC=malloc "$@" "$(python3 -c 'import sys; print(sys.executable)')" \
    "$programs/stdlib_tour.py" 6
}

record_heaptrack() {
  PYTHONMALLOC=malloc heaptrack -o heaptrack.python "$(python3 -c 'import sys; print(sys.executable)')" \
    -c "import runpy; [runpy.run_path('$programs/stdlib_tour.py') for _ in range(3)]" 6
}

if have python3 heaptrack heaptrack_print; then
  input heaptrack.python.zst record_heaptrack
  race 'heaptrack to top' "$symconv heaptrack.python.zst" \
    heaptrack_print 'heaptrack_print heaptrack.python.zst'
fi

if have python3 valgrind ms_print node; then
  input massif.python tour_under valgrind -q --tool=massif --threshold=0.01 --detailed-freq=2 \
    --massif-out-file=massif.python
  race 'Massif to top' "$symconv massif.python" ms_print 'ms_print massif.python'

  input dhat.python tour_under valgrind -q --tool=dhat --num-callers=24 --dhat-out-file=dhat.python
  echo 'JSON.parse(require("fs").readFileSync(process.argv[2], "utf8"))' >parse-json.cjs
  race 'DHAT to top' "$symconv dhat.python" JSON.parse 'node parse-json.cjs dhat.python'
fi

if have python3; then
  input many.pstats python3 -m cProfile -o many.pstats "$programs/many_functions.py" 600
  echo 'import pstats, sys; pstats.Stats(sys.argv[1]).sort_stats("tottime").print_stats()' >top.py
  race 'pstats to top' "$symconv many.pstats" \
    pstats "$(python3 -c 'import sys; print(sys.executable)') top.py many.pstats"
fi
