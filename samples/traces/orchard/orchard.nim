# Build with -d:useMalloc, so that heap profilers see each allocation.
import rows

proc plant(count: int): seq[Row] {.noinline.} =
  for i in 1 .. count:
    result.add newRow(100)

proc mulch(): seq[int] {.noinline.} =
  fresh(5000)

proc harvest(trees: seq[Row]): Row {.noinline.} =
  result = newRow(100)
  for row in trees:
    result = result + row

proc run() {.noinline.} =
  let trees = plant(40)
  let spare = mulch()
  quit harvest(trees).fruit[0] + spare[0]

run()
