import { Path } from "./geometry/path";
import { Point } from "./geometry/point";
import { checksum } from "./util/hash";

const spiral = (count: number): Point[] =>
  Array.from({ length: count }, (_, i) => new Point(i * Math.cos(i), i * Math.sin(i)));

async function measure(rounds: number): Promise<number> {
  let total = 0;
  for (let round = 0; round < rounds; round++) {
    const path = new Path(await Promise.resolve(spiral(5000)));
    total += path.length() + checksum.of(path.toString());
  }
  return total;
}

measure(100).then(console.log);
