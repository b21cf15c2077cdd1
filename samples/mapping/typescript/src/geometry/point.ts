export class Point {
  constructor(readonly x: number, readonly y: number) {}

  get length(): number {
    return Math.sqrt(this.x ** 2 + this.y ** 2);
  }
}

export function distance(a: Point, b: Point): number {
  return new Point(a.x - b.x, a.y - b.y).length;
}
