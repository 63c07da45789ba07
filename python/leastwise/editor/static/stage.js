// The picture: zooming, panning, and what the pointer does on it.

import { addFeature, addFeatureAt } from "./actions.js";
import { byId, fill, svg } from "./dom.js";
import { handlesOf, highlighted, marksOver, shapesOver } from "./scene.js";
import { SHAPES, boundsOf, boxBetween, length, minus, outlineOf, pathOf, plus, shifted, tidy, times } from "./shapes.js";
import { commit, pick, select, state, update } from "./store.js";
import { withMask, withValue } from "./tables.js";

// A pointer that moves less than this many screen px has clicked.
const CLICK_SLACK = 4;
// A click this near to an edge, in screen px, means that edge.
const EDGE_REACH = 7;
// Room for the tools above the picture and the hint below it, in screen px.
const MARGIN = [32, 104];
// A fitted view of the master is this many times as large as its part.
const SURROUND = 1.6;
const [LEAST_ZOOM, MOST_ZOOM] = [0.02, 64];

const stage = byId("stage");
const image = byId("picture"); // Outside the drawing, so that it is not painted again with it.
const [shapes, sketch, marks] = [svg("g"), svg("path", { class: "sketch" }), svg("g")];
const world = svg("g", {}, shapes, sketch);
stage.append(world, marks);

let view = { zoom: 1, origin: [0, 0], isFitted: true };
let loaded = null; // The picture that the image shows.
let drawnFrom = [];
let draft = null; // The tables during a drag.

const toScreen = (point) => plus(view.origin, times(point, view.zoom));
const toImage = (point) => times(minus(point, view.origin), 1 / view.zoom);
const stageSize = () => [stage.clientWidth, stage.clientHeight];

function pointerAt(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

export function renderStage() {
  const picture = state.opening.pictures[state.shown];
  if (picture !== loaded) image.src = `picture/${state.shown}?stamp=${state.opening.stamp}`;
  loaded = picture;
  stage.dataset.tool = state.tool;
  stage.classList.toggle("stale", Boolean(draft || state.refusal));
  // Drawing is the slowest part of the page, and most changes of state leave it as it is.
  const tables = draft ?? state.tables;
  const inputs = [picture, tables.features, tables.locate, state.results, state.selection, highlighted(tables).join()];
  if (inputs.every((input, i) => input === drawnFrom[i])) return;
  drawnFrom = inputs;
  fill(shapes, shapesOver(tables));
  renderView();
}

/** The centre and size of what a fitted view shows: a whole sample, or the master's part. */
function subject() {
  const { pictures, edges } = state.opening;
  const { size } = pictures[state.shown];
  if (state.shown === 0 && edges.length) {
    const [left, top, right, bottom] = boundsOf(edges.flatMap(outlineOf));
    const around = times([right - left, bottom - top], SURROUND);
    if (around[0] < size[0] && around[1] < size[1]) return [[(left + right) / 2, (top + bottom) / 2], around];
  }
  return [times(size, 0.5), size];
}

function renderView() {
  if (view.isFitted) {
    const [center, size] = subject();
    const room = minus(stageSize(), MARGIN);
    view.zoom = Math.max(LEAST_ZOOM, Math.min(room[0] / size[0], room[1] / size[1]));
    view.origin = minus(times(stageSize(), 0.5), times(center, view.zoom));
  }
  world.setAttribute("transform", `translate(${view.origin}) scale(${view.zoom})`);
  // A pixel's centre has whole coordinates.
  image.style.transform = `matrix(${view.zoom}, 0, 0, ${view.zoom}, ${toScreen([-0.5, -0.5])})`;
  image.classList.toggle("pixels", view.zoom > 4);
  fill(marks, marksOver(draft ?? state.tables, toScreen));
}

function place(point, onScreen, zoom) {
  view = { zoom, origin: minus(onScreen, times(point, zoom)), isFitted: false };
  renderView();
}

export function zoomBy(factor, about = times(stageSize(), 0.5)) {
  place(toImage(about), about, Math.min(Math.max(view.zoom * factor, LEAST_ZOOM), MOST_ZOOM));
}

export const zoomTo = (point) => place(point, times(stageSize(), 0.5), Math.max(view.zoom, 5));

export function zoomToFit() {
  view.isFitted = true;
  renderView();
}

// A gesture has any of: click(), drag(to) and drop(to), where `to` is in image px.

function panning(from, click) {
  return { click, drag: (to) => place(from, toScreen(to), view.zoom) };
}

/** A drag that changes the tables, which become a version when it ends. */
function editing(tablesAt, selection, click) {
  return {
    click,
    drag(to) {
      draft = tablesAt(to);
      renderStage();
    },
    drop(to) {
      state.tool = "select";
      commit(tablesAt(to), { selection });
    },
  };
}

function drawing(shape, from) {
  const tableAt = (to) => ({ shape, ...SHAPES[shape].drawn(from, to) });
  return {
    drag: (to) => sketch.setAttribute("d", pathOf(outlineOf(tableAt(to)))),
    drop(to) {
      state.tool = "select";
      addFeature(tableAt(to));
    },
  };
}

function gestureFor(event, from) {
  const { tables, tool, selection, shown } = state;
  const { feature, edge, mask, handle } = event.target.dataset;
  const changed = (name, keys) => withValue(tables, ["features", name], { ...tables.features[name], ...tidy(keys) });
  const masking = (index, boxAt, click) => editing((to) => withMask(tables, index, boxAt(to)), { kind: "mask", index }, click);

  if (event.button !== 0) return panning(from);
  if (tool === "mask") return masking(tables.locate.ignore_px?.length ?? 0, (to) => boxBetween(from, to));
  if (tool !== "select") return drawing(tool, from);
  if (handle !== undefined) {
    const handles = handlesOf(tables);
    if (selection.kind === "mask") return masking(selection.index, (to) => boxBetween(handles[(+handle + 2) % 4].at, to));
    return editing((to) => changed(selection.names[0], handles[handle].drag(to)), selection);
  }
  if (feature !== undefined) {
    const click = () => pick(feature, event.shiftKey || event.ctrlKey || event.metaKey);
    if (shown !== 0 || tables.features[feature].construct) return panning(from, click);
    const moved = (to) => changed(feature, shifted(tables.features[feature], minus(to, from)));
    return editing(moved, { kind: "features", names: [feature] }, click);
  }
  if (mask !== undefined) {
    const moved = (to) => tables.locate.ignore_px[mask].map((side, i) => Math.round(side + minus(to, from)[i % 2]));
    return masking(+mask, moved, () => select({ kind: "mask", index: +mask }));
  }
  if (edge !== undefined) return panning(from, () => addFeature(state.opening.edges[edge]));
  return panning(from, () => {
    select(null);
    if (shown === 0) addFeatureAt(from, Math.max(2, EDGE_REACH / view.zoom));
  });
}

stage.addEventListener("pointerdown", (down) => {
  document.activeElement.blur();
  const start = pointerAt(down);
  const gesture = gestureFor(down, toImage(start));
  const listening = new AbortController();
  const listen = (type, listener) => stage.addEventListener(type, listener, { signal: listening.signal });
  let isDrag = false;
  function finish() {
    listening.abort();
    draft = null;
    sketch.removeAttribute("d");
    update({});
  }
  stage.setPointerCapture(down.pointerId);
  listen("pointermove", (move) => {
    isDrag ||= length(minus(pointerAt(move), start)) > CLICK_SLACK;
    if (isDrag) gesture.drag(toImage(pointerAt(move)));
  });
  listen("pointercancel", finish);
  listen("pointerup", (up) => {
    finish();
    if (isDrag) gesture.drop?.(toImage(pointerAt(up)));
    else gesture.click?.();
  });
});

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 400), pointerAt(event));
}, { passive: false });
stage.addEventListener("contextmenu", (event) => event.preventDefault());
new ResizeObserver(() => state.opening && renderView()).observe(stage);
