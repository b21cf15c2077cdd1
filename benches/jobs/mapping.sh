# The Nim compiler, built from the sources that come with Nim 2 and profiled as it checks a program.

# record_nim_compiler: makes nim-compiler/nimcache and nim-compiler/callgrind.out.
record_nim_compiler() (
  installed=$(dirname "$(dirname "$(realpath "$(command -v "$NIM2")")")")
  rm -rf nim-compiler && mkdir -p nim-compiler/dist/checksums/src/checksums && cd nim-compiler
  cp -r "$installed"/{compiler,config,doc,lib} .
  # Installations leave out the checksums package, which the standard library can stand in for.
  for sum in md5 sha1; do
    printf 'import std/%s\nexport %s\n' $sum $sum >dist/checksums/src/checksums/$sum.nim
  done
  "$NIM2" c -d:release --opt:none --lineDir:on --passC:-g1 --hints:off --warnings:off \
    --nimcache:nimcache -o:bin/nim compiler/nim.nim
  mkdir objects && mv nimcache/*.o objects
  echo 'echo 1' >one.nim
  valgrind -q --tool=callgrind --separate-callers=3 --dump-instr=yes \
    --callgrind-out-file=callgrind.out bin/nim check --hints:off one.nim
  grep -om1 'rawAlloc__system_u[0-9]*' callgrind.out | sed 's/$/ 1/' >one.folded
)

if have "${NIM2:=nim}" gcc valgrind md5sum; then
  input nim-compiler/one.folded record_nim_compiler
  race 'Nim compiler to pprof, with its nimcache' \
    "$symconv nim-compiler/callgrind.out --map nim-compiler/nimcache -o out.pprof" \
    'symconv --raw' "$symconv nim-compiler/callgrind.out --raw -o out.pprof"
  race "Indexing the Nim compiler's nimcache" \
    "$symconv nim-compiler/one.folded --map nim-compiler/nimcache" \
    md5sum "md5sum $(echo nim-compiler/nimcache/?*.c)"
fi

# record_symbols: lists the C++ library's symbols, as many times over as a long log has them.
record_symbols() {
  nm -D --defined-only "$(g++ -print-file-name=libstdc++.so)" >symbols.once
  for _ in {1..40}; do cat symbols.once; done >symbols.txt
}

if have g++ nm c++filt; then
  input symbols.txt record_symbols
  race 'Rewriting the C++ symbols in a text' "$symconv --rewrite-text <symbols.txt" \
    c++filt 'c++filt <symbols.txt'
fi

if have node nm c++filt; then
  input node.symbols bash -c 'nm --defined-only "$(command -v node)" | grep " _Z" >node.symbols'
  race "Rewriting Node's C++ symbols, each once" "$symconv --rewrite-text <node.symbols" \
    c++filt 'c++filt <node.symbols'
fi
