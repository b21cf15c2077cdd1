// Puts the parts together, and shows whatever the state says.

import { Catalog } from "./catalog.js";
import { Details } from "./details.js";
import { part } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { setUpHelp, setUpSplitter, setUpTheme } from "./frame.js";
import { Header } from "./header.js";
import { setUpKeys } from "./keys.js";
import { readPayload } from "./payload.js";
import { Scope } from "./scope.js";
import { Router } from "./state.js";
import { FunctionTable } from "./table.js";
import { TimeStrip } from "./timeline.js";

/** @import { Payload } from "./payload.js" */

const VIEWS = ["top-down", "bottom-up", "table"];

/** @param {Payload} payload */
function explore(payload) {
  const catalog = new Catalog(payload);
  const router = new Router(show);
  const { navigate } = router;
  const header = new Header(payload, catalog, navigate);
  const flame = new FlameGraph(catalog, navigate);
  const table = new FunctionTable(catalog, navigate);
  const details = new Details(catalog, navigate);
  const strip = payload.timeline && new TimeStrip(payload.timeline, navigate);
  const currentView = () => VIEWS.find((view) => view === router.state.view) ?? VIEWS[payload.isInverted ? 1 : 0];
  const mainView = () => part(currentView() === "table" ? "functions" : "flame");
  let scope = new Scope(payload, router.state);

  function show() {
    const { state } = router;
    const view = currentView();
    const chosen = catalog.find(state.function);
    if (scope.key !== Scope.keyOf(state)) scope = new Scope(payload, state);

    // Below a flame graph is the table, until a function is chosen.
    const focused = document.activeElement;
    document.body.dataset.view = view;
    for (const id of VIEWS) part(id).ariaPressed = String(id === view);
    part("graph").hidden = view === "table";
    part("functions").hidden = view !== "table" && chosen >= 0;
    part("details").hidden = chosen < 0;
    part("splitter").hidden = view === "table" && chosen < 0;
    if (focused === part("functions") && part("functions").hidden) part("callers").focus({ preventScroll: true });
    if (part("details").contains(focused) && chosen < 0) part("functions").focus({ preventScroll: true });

    header.show(scope, state);
    const marked = chosen < 0 ? null : Uint8Array.from(payload.functions, (_, index) => Number(index === chosen));
    strip?.show(scope, catalog.matching(state.search) ?? marked);
    details.show(scope, chosen);
    if (!part("functions").hidden) table.show(scope, state);
    if (view !== "table") flame.show(scope, view === "bottom-up", state);
  }

  for (const view of VIEWS) {
    part(view).addEventListener("click", () => view !== currentView() && navigate({ view, zoom: "" }));
  }
  part("reset-zoom").addEventListener("click", () => navigate({ zoom: "" }));
  if (payload.isData) part("table").textContent = "Fields";
  setUpTheme(() => flame.draw());
  setUpSplitter();
  setUpHelp();
  setUpKeys(router, mainView);
  part("status").hidden = true;
  part("explorer").hidden = false;
  show();
  mainView().focus({ preventScroll: true });
}

try {
  explore(await readPayload(part("payload").textContent ?? ""));
} catch (error) {
  part("explorer").hidden = true;
  part("status").hidden = false;
  part("status").textContent = `This profile cannot be shown: the file is damaged, or the browser too old. (${error})`;
}
