# Every input that the other groups have recorded, through the library, to every writer.
recorded=()
for file in compiler.callgrind cpython.callgrind shop.xdebug node.script node-fp.data python-dwarf.data \
  java.script hosts.folded node.pprof memprof.bin structures.lackey; do
  [[ -e $file ]] && recorded+=("$work/$file")
done
echo
cargo bench -q --locked --manifest-path "$project/Cargo.toml" --bench library -- \
  "${recorded[@]}" "$project"/samples/{stacks/dtrace.txt,native/twins.tsv}
