type Vec* = object
  x*, y*: float

proc `+=`*(a: var Vec, b: Vec) =
  a.x += b.x
  a.y += b.y

proc `*`*(a: Vec, k: float): Vec =
  Vec(x: a.x * k, y: a.y * k)

proc `*`*(a, b: Vec): float =
  a.x * b.x + a.y * b.y
