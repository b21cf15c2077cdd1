# Callgrind and Xdebug files to every output, and sums of many files.
# CALLGRIND_LOADER may name a command that loads a file with KCachegrind's loader, such as cgview.
have valgrind callgrind_annotate python3 php g++ || return 0
python=$(python3 -c 'import sys; print(sys.executable)')
callgrind() { valgrind -q --tool=callgrind --callgrind-out-file="$1" "${@:2}"; }
peers() {
  peers=(md5sum "md5sum $1")
  [[ -z ${CALLGRIND_LOADER:-} ]] || peers+=("KCachegrind's loader" "$CALLGRIND_LOADER $1")
}

input cpython.callgrind callgrind cpython.callgrind --separate-callers=12 --dump-instr=yes \
  --collect-jumps=yes --cache-sim=yes "$python" "$programs/stdlib_tour.py" 1
peers cpython.callgrind
for format in top callgrind pprof svg; do
  race "CPython with contexts ($(du -m cpython.callgrind | cut -f1) MB) to $format" \
    "$symconv cpython.callgrind --to $format -o result" "${peers[@]}"
done

input shop.xdebug php -d xdebug.mode=profile -d xdebug.output_dir=. -d xdebug.use_compression=0 \
  -d xdebug.profiler_output_name=shop.xdebug "$programs/shop.php" 700
peers shop.xdebug
race "Xdebug ($(du -m shop.xdebug | cut -f1) MB) to pprof" "$symconv shop.xdebug -o result.pprof" "${peers[@]}"

compile() {
  printf '#include <map>\n#include <regex>\nint main() { return std::map<int, std::string>{{1, "a"}}.size(); }' |
    g++ -E -x c++ - -o unit.ii
  callgrind compiler.callgrind "$(g++ -print-prog-name=cc1plus)" -quiet -O2 -fpreprocessed unit.ii -o unit.s
}
input compiler.callgrind compile
peers compiler.callgrind
for format in top callgrind pprof svg; do
  race "A C++ compiler ($(du -m compiler.callgrind | cut -f1) MB) to $format" \
    "$symconv compiler.callgrind --to $format -o result" \
    callgrind_annotate "callgrind_annotate --auto=no compiler.callgrind" "${peers[@]:2}"
done

input nim.callgrind bash -c "gzip -dc '$project/samples/callgrind/callgrind.out.nim-compiler.gz' >nim.callgrind"
peers nim.callgrind
for format in top pprof svg; do
  race "The Nim compiler (1.5 MB) to $format" "$symconv nim.callgrind --to $format -o result" \
    callgrind_annotate "callgrind_annotate nim.callgrind" "${peers[@]:2}"
done

many() {
  mkdir -p many-100 many-1000
  for run in {0..9}; do callgrind "run.$run" "$python" -S -c "print(sorted(map(str, range(${run}00))))" >/dev/null; done
  for copy in {0..999}; do ln -f "run.$((copy % 10))" "many-1000/callgrind.out.$copy"; done
  ln -f many-1000/callgrind.out.{0..99} many-100
}
input many-1000 many
for count in 100 1000; do
  race "Sum of $count callgrind files to callgrind" "$symconv many-$count -o result.callgrind" md5sum "md5sum many-$count/*"
done

small=$project/samples/callgrind/callgrind.out.wordfreq
race "Start-up: one folded stack to top" "$symconv $programs/one-stack.folded" cat "cat $programs/one-stack.folded"
race "A 50 kB callgrind file to top" "$symconv $small" cat "cat $small" callgrind_annotate "callgrind_annotate --auto=no $small"
