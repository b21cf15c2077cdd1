// usage: node busy.js SECONDS
// Builds, prints, parses and evaluates expressions, so that stacks are deep and varied.
let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

function build(depth) {
  if (depth === 0 || random(9) === 0) return { value: random(100) };
  return { operator: "+-*"[random(3)], operands: [build(depth - 1), build(depth - 1)] };
}

function print(node) {
  return node.operator ? `(${node.operands.map(print).join(` ${node.operator} `)})` : `${node.value}`;
}

function parse(tokens) {
  const token = tokens.pop();
  if (token !== "(") return { value: Number(token) };
  const [left, operator, right] = [parse(tokens), tokens.pop(), parse(tokens)];
  tokens.pop();
  return { operator, operands: [left, right] };
}

const operations = { "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => (a * b) % 1009 };
const evaluate = (node) =>
  node.operator ? node.operands.map(evaluate).reduce(operations[node.operator]) : node.value;

function round() {
  const text = print(JSON.parse(JSON.stringify(build(7))));
  const tokens = text.match(/\d+|\S/g).reverse();
  const counts = new Map();
  for (const token of tokens) counts.set(token, (counts.get(token) ?? 0) + 1);
  const ranked = [...counts].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
  return evaluate(parse(tokens)) + ranked.length;
}

let sum = 0;
while (process.cpuUsage().user < process.argv[2] * 1e6) for (let i = 0; i < 50; i++) sum += round();
console.log(sum);
