import { distance, type Point } from "./point";

export class Path<P extends Point> {
  static readonly SEPARATOR = "→";

  constructor(private points: P[]) {}

  length(): number {
    let sum = 0;
    for (let i = 1; i < this.points.length; i++) {
      sum += distance(this.points[i - 1], this.points[i]);
    }
    return sum;
  }

  toString = (): string => this.points.map((point) => point.x | 0).join(Path.SEPARATOR);
}
