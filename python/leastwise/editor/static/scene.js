// What is drawn over the picture. Shapes are in image px; labels, rings and handles in screen px.

import { schemaOf } from "./actions.js";
import { classes, svg } from "./dom.js";
import { number } from "./format.js";
import { labeller } from "./labels.js";
import { SHAPES, cornersOf, outlineOf, pathOf } from "./shapes.js";
import { picked, state } from "./store.js";
import { uses } from "./tables.js";

const MAX_RINGS = 60;

const isMaster = () => state.shown === 0;
const found = () => (state.results?.shown === state.shown ? state.results : null);
const isBox = (box) => box?.length === 4 && box.every(Number.isFinite);
const boxPath = (box) => `${pathOf(cornersOf(box))}Z`;

export function highlighted(tables) {
  return state.selection?.kind === "check" ? uses(tables.checks[state.selection.name]) : picked();
}

/** Every feature's curves: where it is looked for on the master, and where it was found. */
function curves(tables) {
  const features = tables.features ?? {};
  const sought = Object.entries(isMaster() ? features : {})
    .map(([name, table]) => ({ name, table, points: outlineOf(table) }))
    .filter(({ points }) => points.length);
  return { sought, measured: (found()?.curves ?? []).filter(({ name }) => Object.hasOwn(features, name)) };
}

export function shapesOver(tables) {
  const { sought, measured } = curves(tables);
  const lit = highlighted(tables);
  const locate = tables.locate ?? {};
  const target = (points, data) => svg("path", { class: "target", d: `${pathOf(points)}h0`, ...data });
  const masks = (isMaster() ? (locate.ignore_px ?? []) : []).map((box, index) =>
    svg("path", { class: classes({ mask: true, lit: state.selection?.index === index }), d: boxPath(box), "data-mask": index }),
  );
  const edges = (isMaster() ? state.opening.edges : []).map((table, index) =>
    svg("g", { class: "edge" }, target(outlineOf(table), { "data-edge": index }), svg("path", { d: pathOf(outlineOf(table)) })),
  );
  const zones = sought.map(({ name, table, points }) => {
    const reach = Number(table.search_px ?? schemaOf("shape", table.shape).properties.search_px.default) || 0;
    return svg("g", { class: classes({ feature: true, lit: lit.includes(name) }) },
      svg("path", { class: "zone", d: pathOf(points), "stroke-width": 2 * reach }),
      svg("path", { class: "track", d: pathOf(points) }),
      target(points, { "data-feature": name }));
  });
  const fits = measured.map(({ name, points, fails }) =>
    svg("g", { class: classes({ feature: true, lit: lit.includes(name), fails, constructed: tables.features[name].construct }) },
      svg("path", { class: points.length > 1 ? "fit" : "fit point", d: `${pathOf(points)}h0` }),
      target(points, { "data-feature": name })),
  );
  const fixed = [...(locate.ignore_frame_px ?? []), ...(isMaster() ? [locate.region_px] : [])].filter(isBox);
  return [fixed.map((box) => svg("path", { class: "region", d: boxPath(box) })), masks, edges, zones, fits];
}

/** The points by which the selection can be reshaped, each with what dragging it there does. */
export function handlesOf(tables) {
  if (!isMaster()) return [];
  if (state.selection?.kind === "mask") {
    return cornersOf(tables.locate.ignore_px[state.selection.index]).map((at) => ({ at }));
  }
  const table = picked().length === 1 && tables.features[picked()[0]];
  return table && outlineOf(table).length ? SHAPES[table.shape].handles(table) : [];
}

export function marksOver(tables, toScreen) {
  const { sought, measured } = curves(tables);
  const onScreen = new Map([...measured, ...sought].map(({ name, points }) => [name, points.map(toScreen)]));
  const label = labeller([...onScreen.values()].flat());

  const parts = found()?.frames[state.shown].parts ?? [];
  const flaws = parts.flatMap((part) => part.flaws).toSorted((a, b) => b.fails - a.fails).slice(0, MAX_RINGS);
  const rings = flaws.map(({ kind, position, height, fails }) => {
    const [cx, cy] = toScreen(position);
    const r = fails ? 13 : 6;
    return [
      svg("circle", { class: classes({ flaw: true, fails }), cx, cy, r }),
      fails && label(`${kind} ${number(height)}`, "fail", { beside: [[cx, cy]], gap: r + 3, isNeeded: true }),
    ];
  });
  const numbers = parts.map(({ status, center }, i) => parts.length > 1 && label(String(i + 1), status, { at: toScreen(center), isNeeded: true }));

  const lit = highlighted(tables);
  const names = [...onScreen]
    .filter(([name]) => lit.includes(name) || parts.length < 2 || isMaster())
    .toSorted(([a], [b]) => lit.includes(b) - lit.includes(a))
    .map(([name, points]) => {
      const order = picked().length > 1 && picked().includes(name) ? `${picked().indexOf(name) + 1} · ` : "";
      return label(order + name, lit.includes(name) ? "lit" : "", { beside: points, isNeeded: lit.includes(name) });
    });
  const handles = handlesOf(tables).map(({ at }, index) => {
    const [cx, cy] = toScreen(at);
    return svg("circle", { class: "handle", cx, cy, r: 5.5, "data-handle": index });
  });
  return [rings, numbers, names, handles];
}
