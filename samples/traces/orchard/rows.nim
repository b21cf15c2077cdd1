type Row* = object
  fruit*: seq[int]

template fresh*(size: int): seq[int] =
  newSeq[int](size)

proc newRow*(size: int): Row {.inline.} =
  result.fruit = fresh(size)

proc `+`*(a, b: Row): Row {.noinline.} =
  result = newRow(a.fruit.len)
  for i in 0 ..< a.fruit.len:
    result.fruit[i] = a.fruit[i] + b.fruit[i]
