# Data profiles. No other tool names the fields in a lackey trace, so the peer is a checksum.
if have cc valgrind md5sum; then
  input structures cc -O2 -g "$programs/structures.c" -o structures
  input structures.lackey valgrind --tool=lackey --trace-mem=yes --basic-counts=no \
    --log-file=structures.lackey ./structures 21
  race 'lackey trace (1 GB) to cachelines' "$symconv structures.lackey --to cachelines" \
    md5sum 'md5sum structures.lackey'
fi
