# The dumps of jemalloc, gperftools and MemProf, of 20 MB or more, against each one's own reader.
# symconv looks up names, lines and inline frames in every row; pprof does not.
stacks=$programs/many_stacks.c

record_jemalloc() {
  cc -O1 -g "$stacks" -o many_stacks
  MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:0,prof_prefix:many \
    LD_PRELOAD=libjemalloc.so.2 ./many_stacks 52000
  mv many.*.f.heap jemalloc.heap
}
if have cc jeprof; then
  input jemalloc.heap record_jemalloc
  race 'jemalloc to top' "$symconv jemalloc.heap" 'jeprof --text' 'jeprof --text many_stacks jemalloc.heap'
fi

record_tcmalloc() {
  c++ -x c++ -O1 -g -DTCMALLOC "$stacks" -o many_stacks_tcmalloc -ltcmalloc
  TCMALLOC_SAMPLE_PARAMETER=1024 ./many_stacks_tcmalloc 280000 0 gperftools.heap
}
# The timer of real time is not bound to the kernel's tick, and gives enough samples in a minute.
record_cpu() {
  cc -O1 -g "$stacks" -o many_stacks_cpu
  CPUPROFILE=gperftools.prof CPUPROFILE_FREQUENCY=4000 CPUPROFILE_REALTIME=1 \
    LD_PRELOAD=libprofiler.so.0 ./many_stacks_cpu 600000 100000
}
if have cc c++ google-pprof go; then
  pprof="$(go tool -n pprof) -proto -symbolize=none -output /dev/null"
  input gperftools.heap record_tcmalloc
  race 'gperftools heap to top' "$symconv gperftools.heap" 'pprof -proto' "$pprof gperftools.heap"
  input gperftools.prof record_cpu
  race 'gperftools CPU to top' "$symconv gperftools.prof" 'pprof -proto' "$pprof gperftools.prof"
fi

# llvm-profdata reads only programs that are linked like this.
record_memprof() {
  clang-19 -O1 -g -fmemory-profile -fno-omit-frame-pointer -fdebug-info-for-profiling -no-pie \
    -Wl,--build-id,-z,noseparate-code "$stacks" -o many_stacks_memprof
  ./many_stacks_memprof 64000
  mv memprof.profraw.* memprof.profraw
}
if have clang-19 llvm-profdata-19; then
  input memprof.profraw record_memprof
  race 'MemProf to top' "$symconv memprof.profraw" 'llvm-profdata merge' \
    'llvm-profdata-19 merge memprof.profraw --profiled-binary many_stacks_memprof -o memprof.profdata'
fi
