# The HTML page of inputs that the other groups have recorded: beside the SVG, and in a browser.
pages=()
for file in nim.callgrind node-fp.data node.script; do
  [[ -e $file ]] || continue
  race "$file to HTML" "$symconv $file -o $file.html" 'symconv to SVG' "$symconv $file -o result.svg"
  pages+=("$file.html")
done
if have chromium node npm; then
  printf '\n| Page | Size | Drawn after | Slowest clicks |\n|---|---|---|---|\n'
  for page in "${pages[@]}"; do
    NODE_PATH=$(npm root -g) node "$project/benches/explorer.mjs" "$page"
  done
  echo
fi
