// Making elements. Strings become text nodes, so a name from a profile is never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * An element of `page.html`.
 * @template {Element} Type
 * @param {string} id
 * @param {new () => Type} type
 * @returns {Type}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function part(id) {
  return byId(id, HTMLElement);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 * @returns {number}
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * Shows the page's one tooltip beside a point of the window.
 * @param {{ clientX: number, clientY: number }} point
 * @param {Node[]} content
 */
export function showTooltip({ clientX, clientY }, content) {
  const tooltip = part("tooltip");
  tooltip.replaceChildren(...content);
  tooltip.hidden = false;
  const { offsetWidth, offsetHeight } = tooltip;
  const fitsBelow = clientY + 20 + offsetHeight < innerHeight;
  const left = clamp(clientX + 14, 4, innerWidth - offsetWidth - 8);
  const top = Math.max(4, fitsBelow ? clientY + 20 : clientY - 12 - offsetHeight);
  tooltip.style.transform = `translate(${left}px, ${top}px)`;
}

export function hideTooltip() {
  part("tooltip").hidden = true;
}
