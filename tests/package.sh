#!/usr/bin/env bash
# Installs symconv in each way that the README names, outside the checkout, and runs the main job.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

converts() {
  "$1" -q "$project/samples/callgrind/callgrind.out.wordfreq" -o out.pprof
  "$1" out.pprof | grep -x 'Total Ir: 11,321,554'
  rm out.pprof
}
# Unoptimised, and with the dependencies that the tests built.
install_from() { cargo install --locked --debug --target-dir "$project/target" --root "$@"; }

cargo package --locked --no-verify --allow-dirty --manifest-path "$project/Cargo.toml" --target-dir package
size=$(wc -c <package/package/symconv-*.crate)
echo "the package has $size bytes"
# The compressed sources take about three quarters of this, so samples that slip in are noticed.
((size < 1000000))
tar xf package/package/symconv-*.crate
install_from from-package --path symconv-*/
converts from-package/bin/symconv

install_from from-git --git "file://$project" --rev "$(git -C "$project" rev-parse HEAD)" symconv
converts from-git/bin/symconv

# The README's first command, with its outputs put here.
first=$(grep -m1 '^cargo run' "$project/README.md")
(cd "$project" && ${first//-o /-o $work/})
[[ -s out.pprof && -s out.svg ]]

make -C "$project" install PREFIX="$work/from-make"
converts from-make/bin/symconv
grep -q '^.TH symconv' from-make/share/man/man1/symconv.1
make -C "$project" uninstall PREFIX="$work/from-make"
[[ -z $(find from-make -type f) ]]
