"use strict";
// Names reach the page only through textContent, so they stay text.
(() => {
  const svg = document.documentElement;
  const group = document.getElementById("boxes");
  const header = document.getElementById("header");
  const margin = Number(group.dataset.margin);
  const height = svg.viewBox.baseVal.height;
  const CHARACTER_WIDTH = 6.7;
  const CONTROLS_WIDTH = 480;

  function make(namespace, tag, parent, attributes = {}) {
    const element = parent.appendChild(document.createElementNS(namespace, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }
  const makeSvg = (...rest) => make(svg.namespaceURI, ...rest);
  const makeHtml = (...rest) => make("http://www.w3.org/1999/xhtml", ...rest);

  const boxOf = new Map();
  for (const element of group.children) {
    const [title, ...rects] = element.children;
    const label = rects.at(-1).tagName === "text" ? rects.pop() : undefined;
    const [name, ...details] = title.textContent.split("\n");
    const [row, start, width] = element.dataset.at.split(" ").map(Number);
    title.remove();
    boxOf.set(element, { element, rects, label, name, details: details.join("\n"), row, start, width });
  }
  const boxes = [...boxOf.values()];
  const all = boxes[0];
  let focus = all;

  const toolbar = makeSvg("foreignObject", header, { y: 8, width: CONTROLS_WIDTH, height: 34 });
  const controls = makeHtml("div", toolbar, { id: "controls" });
  const matched = makeHtml("span", controls, { id: "matched" });
  const reset = makeHtml("button", controls, { id: "reset" });
  const query = makeHtml("input", controls, { id: "search", type: "search", placeholder: "Search (regex)" });
  const overlay = makeSvg("foreignObject", svg, { id: "overlay", width: "100%", height: "100%" });
  const tooltip = makeHtml("div", overlay, { id: "tooltip", hidden: "" });
  const tooltipName = makeHtml("b", tooltip);
  const tooltipDetails = makeHtml("span", tooltip);
  reset.textContent = "Reset zoom";

  /**
   * A name in at most so many characters: whole, without its outer scopes, or else cut.
   * @param {string} name
   * @param {string[]} parts The scopes, and then the function's own name.
   * @param {number} room
   * @returns {string}
   */
  function fitted(name, parts, room) {
    const inner = parts.map((_, dropped) => (dropped > 0 ? "…" : "") + parts.slice(dropped).join(""));
    const own = parts[parts.length - 1];
    return [name, ...inner, own].find((label) => label.length <= room) ?? own.slice(0, room - 1) + "…";
  }

  function place(box, x, pixels) {
    for (const rect of box.rects) {
      rect.setAttribute("x", x);
      rect.setAttribute("width", pixels - Math.min(pixels / 4, 0.6));
    }
    const room = Math.floor((pixels - 7) / CHARACTER_WIDTH);
    if (room < 3 && !box.label) return;
    box.label ??= makeSvg("text", box.element, { y: box.rects[0].y.baseVal.value + 12 });
    box.label.setAttribute("x", x + 4);
    const parts = box.element.dataset.parts?.split("\t") ?? [box.name];
    box.label.textContent = room < 3 ? "" : fitted(box.name, parts, room);
  }

  function draw() {
    const width = Math.max(svg.getBoundingClientRect().width, 2 * margin + 1);
    const inner = width - 2 * margin;
    const scale = inner / (focus.width || 1);
    for (const box of boxes) {
      const overlaps = box.start < focus.start + focus.width && focus.start < box.start + box.width;
      const isOuter = box.row < focus.row;
      box.element.classList.toggle("hidden", !overlaps);
      box.element.classList.toggle("outer", isOuter);
      if (overlaps && isOuter) place(box, margin, inner);
      else if (overlaps) place(box, margin + (box.start - focus.start) * scale, box.width * scale);
    }
    toolbar.setAttribute("x", width - margin - CONTROLS_WIDTH);
    reset.hidden = focus === all;
  }

  function zoom(box) {
    focus = box;
    draw();
  }

  // A stack counts once, however many of its frames match.
  function search() {
    let matches;
    try {
      const expression = new RegExp(query.value, query.value === query.value.toLowerCase() ? "i" : "");
      matches = (name) => expression.test(name);
    } catch {
      matches = (name) => name.includes(query.value);
    }
    let covered = 0;
    let end = 0;
    for (const box of boxes) {
      const isFunction = box !== all && !box.element.classList.contains("summary");
      const isMatch = query.value !== "" && isFunction &&  matches(box.name);
      box.element.classList.toggle("match", isMatch);
      if (isMatch && box.start >= end) {
        covered += box.width;
        end = box.start + box.width;
      }
    }
    group.classList.toggle("searching", query.value !== "");
    const share = ((100 * covered) / (all.width || 1)).toFixed(2);
    const bound = group.dataset.omissions === "true" ? "at least " : "";
    matched.textContent = query.value === "" ? "" : `Matched ${bound}${share}%`;
  }

  group.addEventListener("click", (event) => zoom(boxOf.get(event.target.parentNode) ?? focus));
  group.addEventListener("mouseleave", () => (tooltip.hidden = true));
  group.addEventListener("mousemove", (event) => {
    const box = boxOf.get(event.target.parentNode);
    tooltip.hidden = !box;
    if (!box) return;
    tooltipName.textContent = box.name;
    tooltipDetails.textContent = box.details;
    tooltip.style.left = "0";
    const fitsBelow = event.clientY + 18 + tooltip.offsetHeight < Math.min(innerHeight, height - scrollY);
    tooltip.style.top = Math.max(0, event.pageY + (fitsBelow ? 18 : -12 - tooltip.offsetHeight)) + "px";
    tooltip.style.left = Math.max(0, Math.min(event.pageX + 12, innerWidth - tooltip.offsetWidth - 24)) + "px";
  });
  reset.addEventListener("click", () => zoom(all));
  query.addEventListener("input", search);
  addEventListener("resize", draw);
  addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));
  addEventListener("keydown", (event) => {
    const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (isFind || (event.key === "/" && event.target !== query)) {
      event.preventDefault();
      query.focus();
    } else if (event.key === "Escape") {
      query.value = "";
      search();
      zoom(all);
    }
  });

  svg.removeAttribute("viewBox");
  svg.setAttribute("width", "100%");
  svg.style.background = "var(--paper)";
  draw();
  if (group.dataset.hangs !== "true") scrollTo(0, height);
})();
