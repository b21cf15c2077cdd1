# V8's profiles of the TypeScript compiler, and speedscope's JSON of Python. The peer only parses
# each file. symconv also reads the compiler's 6 MB script, to name its functions.

# record_tsc SCRIPT NODE_OPTION...: checks a script. Its type errors are no matter.
record_tsc() {
  node "${@:2}" "$(realpath "$(command -v tsc)")" --allowJs --checkJs --noEmit --target esnext "$1" >/dev/null || true
}

# race_json_parse JOB FILE
race_json_parse() {
  echo "JSON.parse(require('fs').readFileSync('$2', 'utf8'))" >"$2.parse.cjs"
  race "$1, $(($(stat -c %s "$2") / 1000000)) MB, to top" "$symconv $2" JSON.parse "node $2.parse.cjs"
}

if have node tsc rollup; then
  rollup_script=$(dirname "$(realpath "$(command -v rollup)")")/../shared/rollup.js
  input tsc.cpuprofile record_tsc "$rollup_script" --cpu-prof --cpu-prof-interval 50 --cpu-prof-name tsc.cpuprofile
  race_json_parse "V8's CPU profile" tsc.cpuprofile
  input tsc.heapprofile record_tsc "$programs/busy.js" --heap-prof --heap-prof-interval 256 --heap-prof-name tsc.heapprofile
  race_json_parse "V8's heap profile" tsc.heapprofile
fi

# py-spy may fail as its program ends, after it has written the file.
record_py_spy() {
  py-spy record --nonblocking -r 20000 -f speedscope -o py-spy.json -- python3 "$programs/trees.py" 120 &>py-spy.log ||
    test -s py-spy.json
}

if have node py-spy pyinstrument; then
  input py-spy.json record_py_spy
  race_json_parse "py-spy's speedscope" py-spy.json
  input pyinstrument.json pyinstrument -i 0.00002 --show-all -r speedscope -o pyinstrument.json "$programs/trees.py" 5
  race_json_parse "pyinstrument's speedscope" pyinstrument.json
fi
