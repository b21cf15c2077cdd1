interface Point {
  x: number;
  y: number;
}

export class Path {
  constructor(private points: Point[]) {}

  length(): number {
    let sum = 0;
    for (let i = 1; i < this.points.length; i++) {
      sum += distance(this.points[i - 1], this.points[i]);
    }
    return sum;
  }
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

const spiral = (count: number): Point[] =>
  Array.from({ length: count }, (_, i) => ({ x: i * Math.cos(i), y: i * Math.sin(i) }));

let total = 0;
for (let round = 0; round < 100; round++) total += new Path(spiral(5000)).length();
console.log(total);
