// The page as a whole: its tools, its keys, and when it is drawn.

import { removeSelection } from "./actions.js";
import { byId, fill, html } from "./dom.js";
import { renderFindings, renderLists, renderSamples } from "./findings.js";
import { ICONS, icon } from "./icons.js";
import { renderPanel } from "./panel.js";
import { renderStage, zoomBy, zoomToFit } from "./stage.js";
import { isSaved, onChange, open, redo, save, select, show, state, undo, update } from "./store.js";

const HINTS = {
  select: "Click an edge to add or pick a feature, and drag to move it. Scroll to zoom.",
  line: "Drag along a straight edge, and stop short of its corners.",
  circle: "Drag across the circle, from edge to edge.",
  slot: "Drag a box around the slot, then turn it by its handle.",
  rectangle: "Drag from corner to corner, then turn it by its handle.",
  ellipse: "Drag a box around the ellipse, then turn it by its handle.",
  mask: "Drag a box over what must be neither matched nor judged.",
};

function chooseTool(tool) {
  if (tool !== "select" && state.shown !== 0) show(0);
  update({ tool });
}

function renderTools() {
  const tools = Object.keys(HINTS).filter((tool) => tool !== "mask" || state.tables.locate);
  const button = (name, attributes) =>
    html("button", { "data-key": `tool ${name}`, title: name, ...attributes }, icon(ICONS[name]), html("span", {}, name));
  fill(byId("tools"),
    tools.map((tool) => button(tool, { "aria-pressed": String(tool === state.tool), onclick: () => chooseTool(tool) })),
    html("hr"), button("fit", { onclick: zoomToFit }));
  fill(byId("hint"), state.shown ? "This is a sample. Features are drawn and moved on the master." : HINTS[state.tool]);
}

function renderHeader() {
  document.title = `${isSaved() ? "" : "• "}${state.opening.name} – leastwise`;
  fill(byId("name"), state.opening.name);
  fill(byId("saved"), isSaved() ? "Saved" : "Not saved");
  byId("undo").disabled = !state.past.length;
  byId("redo").disabled = !state.future.length;
  byId("save").disabled = isSaved() || (Boolean(state.refusal) && !state.isBusy);
  document.body.classList.toggle("refused", Boolean(state.refusal));
}

function renderProblem() {
  const { mishap, refusal } = state;
  const remedy = (text, onclick) => html("button", { onclick }, text);
  byId("problem").hidden = !mishap && !refusal;
  if (mishap?.isConflict) {
    fill(byId("problem"), html("p", {}, `${mishap.message}, so nothing was saved. Load it; Undo then brings your version back.`), remedy("Load it", open));
  } else if (mishap) {
    fill(byId("problem"), html("p", {}, mishap.message), remedy("Close", () => update({ mishap: null })));
  } else {
    fill(byId("problem"), html("p", {}, refusal), state.past.length > 0 && remedy("Undo", undo));
  }
}

// A button that is replaced between the press and the release would lose its click.
let isPressed = false;
addEventListener("pointerdown", (event) => (isPressed = Boolean(event.target.closest("button"))));
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    if (!isPressed) return;
    setTimeout(() => {
      isPressed = false;
      render();
    });
  });
}

function render() {
  document.body.setAttribute("aria-busy", state.isBusy || state.asking > 0 || isPressed);
  if (isPressed) return;
  const focused = document.activeElement.dataset.key;
  renderProblem();
  if (!state.opening) return;
  for (const part of [renderHeader, renderTools, renderStage, renderLists, renderSamples, renderFindings]) part();
  if (focused) document.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  renderPanel();
}

function step(by) {
  const count = state.opening.pictures.length;
  show((state.shown + by + count) % count);
  byId("samples").children[state.shown].scrollIntoView({ inline: "nearest" });
}

const SHORTCUTS = { s: save, z: undo, Z: redo, y: redo };
const KEYS = {
  Delete: removeSelection,
  Backspace: removeSelection,
  Escape: () => (state.tool === "select" ? select(null) : chooseTool("select")),
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  "+": () => zoomBy(1.5),
  "-": () => zoomBy(1 / 1.5),
  0: zoomToFit,
};

addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.metaKey;
  const key = event.shiftKey && event.key === "z" ? "Z" : event.key;
  const action = isShortcut ? SHORTCUTS[key] : !event.target.matches("input, select") && KEYS[key];
  if (!action || !state.opening) return;
  event.preventDefault();
  if (isShortcut) document.activeElement.blur(); // A name counts once its field is left.
  action();
});
addEventListener("beforeunload", (event) => state.opening && !isSaved() && event.preventDefault());
for (const action of [undo, redo, save]) byId(action.name).addEventListener("click", action);

onChange(render);
open();
