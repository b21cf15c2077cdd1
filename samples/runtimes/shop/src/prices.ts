export class Prices {
  private byItem = new Map<number, number[]>();

  add(item: number): void {
    this.byItem.set(item, new Array(40).fill(item));
  }

  total(items: number[]): number {
    let sum = 0;
    for (const item of items) sum += this.byItem.get(item)![0];
    return sum;
  }
}

export const interest = (days: number): number => {
  let rate = 1;
  for (let day = 0; day < days; day++) rate = (rate * 1.01 + day) % 977;
  return rate;
};
