import std/[algorithm, asyncdispatch, sequtils, sugar]
import shop/core/model, shop/net/server

proc work(id: int) {.thread.} =
  var s: Store[Item]
  for i in 0 ..< 3000:
    s.put($i, Item(name: $i, key: i * 7919 mod 5003, tags: @["a"]))
  s.rows.sort((a, b) => cmp(a.key, b.key))
  var copy = s
  copy.rows.sort(proc(a, b: Item): int = cmp(a.name, b.name))
  doAssert s.rows.len == copy.rows.mapIt(it.key).len

proc main() =
  var t: Thread[int]
  createThread(t, work, 1)
  joinThread t
  waitFor handle(7)
  var sum = 0
  let it = evens
  for e in it(20000): sum += e
  let c = counter(3)
  for i in 0 ..< 3000:
    sum += c() + int(Shape(Circle(r: 2)).area)
    discard newHandle()
  echo sum + outer(9000) + twice(9000) + scale(Sku(1), (1, "a"), nil, nil, [1'u8], {'a'}, 1) + scale(1'f32, [1'u8,2,3,4], "a", nil, nil)
main()
