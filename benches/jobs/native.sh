# perf.data read directly, against perf and inferno, and the rate of symbol look-up.

if have perf inferno-collapse-perf node; then
  input node-fp.data perf record -q -e cpu-clock -F 20000 -g -o node-fp.data \
    node --perf-basic-prof "$programs/busy.js" 10
  race 'perf.data of node, frame pointers, to top' "$symconv node-fp.data" \
    'perf report' 'perf report -i node-fp.data --stdio --no-children -g none'
  race 'perf.data of node, frame pointers, to folded' "$symconv node-fp.data --to folded" \
    'perf script, inferno' 'perf script -i node-fp.data | inferno-collapse-perf'
fi

# symconv has inline frames in both rows.
if have perf inferno-collapse-perf /usr/bin/python3; then
  input python-dwarf.data perf record -q -e cpu-clock -F 4000 --call-graph dwarf \
    -o python-dwarf.data /usr/bin/python3 "$programs/records.py" 2.7
  race 'perf.data of CPython, dwarf, to folded' "$symconv python-dwarf.data --to folded" \
    'perf script, inferno' 'perf script -i python-dwarf.data | inferno-collapse-perf' \
    'perf script --no-inline, inferno' \
    'perf script --no-inline -i python-dwarf.data | inferno-collapse-perf'
fi

# It uses no crate, so the project need not be built a second time for it.
if have rustc; then
  rustc --edition 2024 -O "$project/benches/symbol_lookup.rs" && ./symbol_lookup
fi
