// Figures and names as pieces of the page.

import { element } from "./dom.js";
import { about, changeText, costText, grouped, growthText, percentText } from "./format.js";
import { isNoise, netOf } from "./scope.js";

/** @import { Box } from "./boxes.js" */
/** @import { Catalog } from "./catalog.js" */
/** @import { ProfileEvent } from "./payload.js" */
/** @import { Amount, Scope } from "./scope.js" */

/**
 * A cost. Where it is shown with a unit, its tooltip has every digit.
 * @param {number} value
 * @param {ProfileEvent} event
 * @param {{ isEstimate: boolean }} kind
 * @returns {HTMLElement}
 */
export function figure(value, event, { isEstimate }) {
  const made = element("span", "figure", about(isEstimate) + costText(value, event));
  if (event.scale) made.title = `${about(isEstimate)}${grouped(value)} ${event.label}`;
  return made;
}

/**
 * @param {Amount} amount
 * @param {ProfileEvent} event
 * @returns {HTMLElement}
 */
export function changeFigure(amount, event) {
  const made = figure(netOf(amount), event, amount);
  made.textContent = (isNoise(amount, event) ? "≈" : "") + about(amount.isEstimate) + changeText(netOf(amount), event);
  made.classList.add(trendOf(amount, event));
  return made;
}

/**
 * @param {Amount} amount
 * @param {ProfileEvent} event
 * @returns {string} The class that colours its change.
 */
export function trendOf(amount, event) {
  if (netOf(amount) === 0 || isNoise(amount, event)) return "same";
  return netOf(amount) > 0 ? "grew" : "shrank";
}

/**
 * A cost with its share of the total or, in a difference, how it changed.
 * @param {Amount} amount
 * @param {Scope} scope
 * @returns {(Node | string)[]}
 */
export function amountInWords(amount, { event, total, isDifference }) {
  const { cost, base } = amount;
  if (!isDifference) {
    return [figure(cost, event, amount), " ", element("span", "aside", percentText(cost, total.cost))];
  }
  const change = netOf(amount);
  if (change === 0) return [figure(cost, event, amount), " ", element("span", "aside", "unchanged")];
  return [
    changeFigure(amount, event),
    " ",
    element("span", `aside ${trendOf(amount, event)}`, growthText(change, base)),
    " ",
    element("span", "aside", figure(base, event, amount), " → ", figure(cost, event, amount)),
  ];
}

/**
 * @param {string} label
 * @param {(Node | string)[]} value
 * @returns {HTMLElement}
 */
export function fact(label, value) {
  return element("div", "fact", element("span", "label", label), " ", element("span", "value", ...value));
}

/**
 * @param {Box} box
 * @param {Scope} scope
 * @param {Catalog} catalog
 * @returns {HTMLElement[]}
 */
export function describeBox(box, scope, catalog) {
  const place = [catalog.location(box.function), box.isInlined ? "inlined" : ""].filter(Boolean).join(" · ");
  /** @type {HTMLElement[]} */
  const lines = [element("div", "name", catalog.functions[box.function].name)];
  if (place) lines.push(element("div", "aside", place));
  lines.push(fact("Total", amountInWords(box.total, scope)));
  if (box.own && (box.own.cost !== 0 || box.own.base !== 0)) lines.push(fact("Self", amountInWords(box.own, scope)));
  if (box.range) {
    const [least, most] = [box.range.least, box.range.most].map((cost) => costText(cost, scope.event));
    lines.push(fact("Really", [least === most ? least : `${least} to ${most}`]));
  }
  if (box.isUncertain) lines.push(element("div", "caution", "Inferred: it may be far smaller, or never have happened."));
  return lines;
}
