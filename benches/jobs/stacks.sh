# Sampled stacks. BENCH_PPROF and BENCH_MEMPROF may name large real profiles to use instead.

record_node() {
  perf record -q -N -g -F 15000 -e cpu-clock -o node.data -- \
    node --perf-basic-prof "$programs/busy.js" 15
  perf script -i node.data >node.script
  rm -f node.data isolate-*.log
}

# About 20 MB: the recording's stacks, as if from several hosts.
fold_for_hosts() {
  inferno-collapse-perf -q node.script >node.folded
  for host in $(seq $((20000000 / $(stat -c %s node.folded) + 1))); do
    sed "s/^/host$host;/" node.folded
  done >hosts.folded
}

# About 20 MB: the sample's events over and over, since no package has a LuaJIT with memprof.
repeat_memprof() {
  zcat "$project/samples/stacks/memprof-v1.bin.gz" >once.bin
  local start=$(($(grep -abo ljm once.bin | cut -d: -f1) + 7))
  tail -c +$((start + 1)) once.bin | head -c -1 >events.bin
  { head -c $start once.bin && cat $(printf 'events.bin %.0s' {1..480}) && printf '\x80'; } >memprof.bin
}

if have perf node inferno-collapse-perf inferno-flamegraph go; then
  input node.script record_node
  race 'perf script to folded' "$symconv node.script --to folded" \
    inferno-collapse-perf 'inferno-collapse-perf node.script'
  race 'perf script to folded, from a pipe' "cat node.script | $symconv - --to folded" \
    inferno-collapse-perf 'cat node.script | inferno-collapse-perf'

  race 'Ten times that, from a pipe' "cat $(printf 'node.script %.0s' {1..10})| $symconv - --to folded" \
    'wc -l' "cat $(printf 'node.script %.0s' {1..10})| wc -l"
  race 'A 19 kB perf script to folded' "$symconv $project/samples/stacks/perf.script --to folded" \
    inferno-collapse-perf "inferno-collapse-perf $project/samples/stacks/perf.script"

  input hosts.folded fold_for_hosts
  race 'folded to SVG' "$symconv hosts.folded --to svg" \
    inferno-flamegraph 'inferno-flamegraph hosts.folded'

  input node.pprof "$symconv" node.script -o node.pprof
  race 'pprof to top' "$symconv ${BENCH_PPROF:-node.pprof}" \
    'pprof -top' "$(go tool -n pprof) -top -symbolize=none ${BENCH_PPROF:-node.pprof}"
fi

record_java() {
  perf record -q -N -g -F 10000 -e cpu-clock -o java.data -- java -XX:+PreserveFramePointer \
    -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "$programs/Churn.java" 8
  perf script -i java.data >java.script
}

if have perf java inferno-collapse-perf; then
  input java.script record_java
  race 'perf script of a JVM to folded' "$symconv java.script --to folded" \
    inferno-collapse-perf 'inferno-collapse-perf java.script'
fi

input memprof.bin repeat_memprof
race 'memprof to top' "$symconv ${BENCH_MEMPROF:-memprof.bin}" \
  md5sum "md5sum ${BENCH_MEMPROF:-memprof.bin}"
