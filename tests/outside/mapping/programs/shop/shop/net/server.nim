import std/[asyncdispatch, json, strutils]
import ../core/model

proc parse(id: int): Future[int] {.async.} =
  await sleepAsync(0)
  for j in 0 ..< 20_000: result += j mod id

proc handle*(id: int) {.async.} =
  let n = await parse(id)
  let inner = proc(): Future[int] {.async.} =
    for j in 0 ..< 9_000: result += j mod id
  var total = await inner()
  for j in 0 ..< 300:
    total += parseJson("""{"a": [1, 2, 3]}""").len + ($n).toUpperAscii.len
