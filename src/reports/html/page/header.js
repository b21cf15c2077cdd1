// The title, the total, the switches, the search and the notes.

import { amountInWords, figure } from "./describe.js";
import { byId, element, part } from "./dom.js";
import { about, counted, percentText } from "./format.js";

/** @import { Catalog } from "./catalog.js" */
/** @import { Payload } from "./payload.js" */
/** @import { Scope } from "./scope.js" */
/** @import { Navigate, State } from "./state.js" */

/**
 * A switch with one choice is not shown.
 * @param {HTMLSelectElement} select
 * @param {{ value: string, text: string }[]} choices
 * @param {string} value
 */
function fillSwitch(select, choices, value) {
  const isSame = choices.length === select.length && choices.every((it, at) => it.value === select.options[at].value);
  if (!isSame) select.replaceChildren(...choices.map((choice) => new Option(choice.text, choice.value)));
  select.value = value;
  select.hidden = choices.length < 2;
  select.classList.toggle("narrowed", select.id !== "event" && value !== "");
}

export class Header {
  #event = byId("event", HTMLSelectElement);
  #process = byId("process", HTMLSelectElement);
  #thread = byId("thread", HTMLSelectElement);
  #search = byId("search", HTMLInputElement);

  /**
   * @param {Payload} payload
   * @param {Catalog} catalog
   * @param {Navigate} navigate
   */
  constructor(payload, catalog, navigate) {
    this.catalog = catalog;
    document.title = part("title").title = part("title").textContent = payload.title;
    this.#search.placeholder = `Search ${catalog.noun}s`;
    this.#event.addEventListener("change", () => navigate({ event: this.#event.value }));
    this.#process.addEventListener("change", () => navigate({ process: this.#process.value, thread: "", zoom: "" }));
    this.#thread.addEventListener("change", () => navigate({ thread: this.#thread.value, zoom: "" }));
    this.#search.addEventListener("input", () => navigate({ search: this.#search.value }, "typing"));
  }

  /**
   * @param {Scope} scope
   * @param {State} state
   */
  show(scope, state) {
    this.#showSwitches(scope);
    this.#showTotal(scope);
    this.#showMatches(scope, state.search);
    this.#showNotes(scope);
  }

  /** @param {Scope} scope */
  #showSwitches({ payload, event, process, thread }) {
    const events = payload.events.map(({ name, description }) => {
      return { value: name, text: description && description !== name ? `${name} – ${description}` : name };
    });
    const ofProcess = new Set(process?.threads);
    const threads = payload.threads.filter((it) => {
      return !process || it === thread || it.threads.some((one) => ofProcess.has(one));
    });
    const listed = (/** @type {string} */ all, /** @type {{ label: string }[]} */ choices) => {
      return [{ value: "", text: all }, ...choices.map(({ label }) => ({ value: label, text: label }))];
    };
    fillSwitch(this.#event, events, event.name);
    fillSwitch(this.#process, listed("All processes", payload.processes), process?.label ?? "");
    fillSwitch(this.#thread, listed("All threads", threads), thread?.label ?? "");
  }

  /** @param {Scope} scope */
  #showTotal(scope) {
    const { event, total, choice, range } = scope;
    const words = scope.isDifference ? amountInWords(total, scope) : [figure(total.cost, event, total)];
    words.push(" ", element("span", "aside", event.scale ? event.name : event.label));
    if (event.sampling && !scope.isDifference && total.cost > 0) {
      const { samples, weight, isExact } = event.sampling;
      const count = Math.max(1, Math.round((samples * total.cost) / weight));
      const isEstimate = !isExact || ((choice !== undefined || range !== null) && total.cost !== weight);
      words.push(element("span", "aside", ` · ${about(isEstimate)}${counted(count, "sample")}`));
    }
    part("total").replaceChildren(...words);
  }

  /**
   * @param {Scope} scope
   * @param {string} search
   */
  #showMatches(scope, search) {
    if (this.#search.value !== search) this.#search.value = search;
    const matches = this.catalog.matching(search);
    if (!matches) return part("matched").replaceChildren();
    const rows = scope.functions().filter(({ key }) => matches[key]);
    const { cost, isEstimate } = rows.length === 1 ? rows[0].inclusive : scope.costUnder(matches);
    const share = rows.length > 0 ? `, ${about(isEstimate)}${percentText(cost, scope.total.cost)}` : "";
    part("matched").textContent = counted(rows.length, this.catalog.noun) + share;
  }

  /** @param {Scope} scope */
  #showNotes({ dataset, event, eventIndex, areStacksInferred, isDifference }) {
    const notes = [...dataset.notes[eventIndex]];
    if (event.isRounded) notes.unshift("Costs reach 2^53, past which a browser rounds them; --to json has every digit.");
    part("notes").hidden = notes.length === 0;
    part("first-note").textContent = notes[0] ?? "";
    part("note-count").textContent = counted(notes.length, "note");
    part("all-notes").replaceChildren(...notes.map((note) => element("li", "", note)));
    part("inferred-key").hidden = !areStacksInferred;
    part("noise-key").hidden = !event.noise;
    part("difference-key").hidden = !isDifference;
  }
}
