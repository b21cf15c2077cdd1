// Costs and shares as people read them.

/** @import { ProfileEvent } from "./payload.js" */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

const UNIT_LADDERS = {
  time: { step: 1000, names: ["ns", "µs", "ms", "s"] },
  size: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
};

/**
 * `1234567` as `1,234,567`. A number that may have lost digits shows only those that it has kept.
 * @param {number} number
 * @returns {string}
 */
export function grouped(number) {
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER) return number.toExponential(9);
  return GROUPED.format(number + 0);
}

/**
 * Nanoseconds or bytes in three significant digits.
 * @param {number} amount
 * @param {"time" | "size"} kind
 * @returns {string}
 */
export function withUnit(amount, kind) {
  const { step, names } = UNIT_LADDERS[kind];
  let size = Math.abs(amount);
  let rung = 0;
  for (; Math.round(size) >= step && rung < names.length - 1; rung++) size /= step;
  const digits = rung === 0 || size >= 99.95 ? grouped(size) : size.toFixed(size >= 9.995 ? 1 : 2);
  return `${amount < 0 ? "-" : ""}${digits} ${names[rung]}`;
}

/**
 * @param {number} cost
 * @param {ProfileEvent} event
 * @returns {string}
 */
export function costText(cost, { scale }) {
  return scale && cost !== 0 ? withUnit(cost * scale.factor, scale.kind) : grouped(cost);
}

/**
 * @param {number} change
 * @param {ProfileEvent} event
 * @returns {string}
 */
export function changeText(change, event) {
  return (change > 0 ? "+" : "") + costText(change, event);
}

/**
 * A part of a total, or 0 of nothing.
 * @param {number} cost
 * @param {number} total
 * @returns {number}
 */
export function shareOf(cost, total) {
  return total === 0 ? 0 : cost / Math.abs(total);
}

/**
 * @param {number} cost
 * @param {number} total
 * @returns {string}
 */
export function percentText(cost, total) {
  return `${(100 * shareOf(cost, total)).toFixed(2)}%`;
}

/**
 * @param {number} change
 * @param {number} before
 * @returns {string}
 */
export function growthText(change, before) {
  if (before === 0 && change !== 0) return "new";
  return (change > 0 ? "+" : "") + percentText(change, before);
}

/**
 * What stands before a figure that is an estimate.
 * @param {boolean} isEstimate
 * @returns {string}
 */
export function about(isEstimate) {
  return isEstimate ? "~" : "";
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
