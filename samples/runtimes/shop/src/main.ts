import { interest, Prices } from "./prices";

function stock(count: number): Prices {
  const prices = new Prices();
  for (let item = 0; item < count; item++) prices.add(item);
  return prices;
}

function settle(prices: Prices, count: number): number {
  const items = Array.from({ length: count }, (_, item) => item);
  let sum = 0;
  for (let round = 0; round < 20; round++) sum += prices.total(items);
  return sum + interest(1e6);
}

const prices = stock(20000);
Object.assign(globalThis, { prices, sum: settle(prices, 20000) });
