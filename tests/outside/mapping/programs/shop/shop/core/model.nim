import std/[tables, hashes]

type
  Sku* = distinct int
  Item* = object
    name*: string
    key*: int
    tags*: seq[string]

  Shape* = ref object of RootObj
  Circle* = ref object of Shape
    r*: float
  Store*[T] = object
    rows*: seq[T]
    index*: Table[string, int]
  Handle* = object
    data: ptr int

proc `=destroy`*(h: var Handle) =
  if h.data != nil: dealloc(h.data)

proc newHandle*(): Handle {.noinline.} =
  result.data = create(int)

method area*(s: Shape): float {.base.} = 0.0
method area*(c: Circle): float =
  # a comment

  c.r * c.r * 3.14

proc put*[T](s: var Store[T], name: string, row: sink T) {.noinline.} =
  s.index[name] = s.rows.len
  s.rows.add row

iterator evens*(n: int): int {.closure.} =
  var i = 0
  while i < n:
    yield i
    i += 2

proc counter*(start: int): proc(): int =
  var n = start
  result = proc(): int =
    for k in 0 ..< 10:
      n += k mod 3
    n

proc outer*(n: int): int {.noinline.} =
  var acc = 0
  proc step(k: int) =
    acc += k * k mod 7
  for i in 0 ..< n: step(i)
  acc

template defineTwice*(name: untyped) =
  proc name*(x: int): int {.noinline.} =
    for i in 0 ..< x: result += i mod 5

defineTwice(twice)

proc scale*(x: Sku, t: (int, string), p: ptr cint, f: proc(a: int): int {.nimcall.}, o: openArray[byte], s: set[char], r: range[-3..7]): int {.noinline.} = int(x) + t[0] + o.len
proc scale*(x: float32, a: array[4, uint8], c: cstring, q: pointer, e: Shape): int {.noinline.} = int(x) + int(a[1])
