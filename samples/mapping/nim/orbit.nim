## A planet goes round its sun.
import std/math
import vec

proc pull_2d(place: Vec): Vec {.noinline.} =
  let squared = place * place
  place * (-1.0 / (squared * sqrt(squared)))

proc fly(steps: int): float {.exportc: "orbit_run", noinline.} =
  var place = Vec(x: 1.0)
  var speed = Vec(y: 1.0)
  for _ in 1 .. steps:
    speed += pull_2d(place) * 0.001
    place += speed * 0.001
  place * place

echo fly(100_000)
