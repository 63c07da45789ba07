// What the user can add and remove, given what is selected.

import { heading, length, minus, outlineOf, tidy } from "./shapes.js";
import { ask, commit, picked, select, state } from "./store.js";
import { unusedName, withMask, withValue, withoutCheck, withoutFeature } from "./tables.js";

/** The part of the schema that describes a feature's or a check's table. */
export function schemaOf(tagKey, tag) {
  return Object.values(state.opening.schema.$defs).find((table) => table.properties[tagKey]?.enum?.[0] === tag);
}

export function shapeOf(name) {
  const table = state.tables.features[name];
  return table.construct ? state.opening.constructions[table.construct].shape : table.shape;
}

const hasDatums = (measure) => "datums" in schemaOf("measure", measure).properties;

/** The datums of the newest check that has some; else the longest line, and one square to it. */
function usualDatums(of) {
  const used = Object.values(state.tables.checks ?? {}).findLast((check) => check.datums?.every((name) => name !== of));
  if (used) return used.datums;
  const others = Object.keys(state.tables.features).filter((name) => name !== of);
  const span = (name) => minus(state.tables.features[name].end_px ?? [0, 0], state.tables.features[name].start_px ?? [0, 0]);
  const best = (names, score) => names.toSorted((a, b) => score(b) - score(a))[0];
  const first = best(others.filter((name) => shapeOf(name) === "line"), (name) => length(span(name)));
  if (first === undefined || others.length < 2) return null;
  const across = (name) => length(span(name)) * Math.abs(Math.sin(((heading(span(name)) - heading(span(first))) * Math.PI) / 180));
  return [first, best(others.filter((name) => name !== first), across)];
}

/** The checks that the picked features allow. Those picked after the first may serve as datums. */
export function possibleChecks() {
  const names = picked();
  return Object.entries(state.opening.measures).flatMap(([measure, { shapes, takesMany }]) => {
    const check = { measure, of: names };
    if (hasDatums(measure)) {
      Object.assign(check, { of: [names[0]], datums: names.length === 1 ? usualDatums(names[0]) : names.slice(1) });
      if (check.datums?.length !== 2 || shapeOf(check.datums[0]) !== "line") return [];
    }
    const wanted = takesMany ? names.map(() => shapes[0]) : shapes;
    return wanted.length === check.of.length && check.of.every((name, i) => wanted[i].includes(shapeOf(name))) ? [check] : [];
  });
}

export function possibleConstructions() {
  const of = picked();
  return Object.entries(state.opening.constructions)
    .filter(([, { least, most }]) => least <= of.length && of.length <= (most ?? Infinity))
    .filter(([, rule]) => of.every((name) => rule.from.includes(shapeOf(name))))
    .map(([construct]) => ({ construct, of }));
}

export function addFeature(table) {
  const name = unusedName(state.tables.features, table.arc_deg ? "arc" : (table.shape ?? table.construct));
  commit(withValue(state.tables, ["features", name], tidy(table)), { selection: { kind: "features", names: [name] } });
}

/** Adds the line or circle that the master shows within `reach` px of a point, if it shows one. */
export async function addFeatureAt(at, reach) {
  const table = await ask("trace", { at, reach });
  if (table) addFeature(table);
}

/** Whether the master can give the check a nominal, or a place. */
export const hasTarget = ({ measure }) => !state.opening.measures[measure].isZone || hasDatums(measure);

/** A check that is already there, as a taught one may be, is selected and not added again. */
export async function addCheck(bare) {
  const subject = ({ measure, of, datums }) => JSON.stringify([measure, of, datums]);
  const twin = Object.entries(state.tables.checks ?? {}).find(([, check]) => subject(check) === subject(bare));
  if (twin) return select({ kind: "check", name: twin[0], isNew: true });
  const check = hasTarget(bare) ? await ask("from-master", { check: bare }) : bare;
  if (!check) return;
  const name = unusedName(state.tables.checks, [...(check.of.length < 3 ? check.of : []), check.measure].join("_"));
  commit(withValue(state.tables, ["checks", name], check), { selection: { kind: "check", name, isNew: true } });
}

export async function takeFromMaster(name) {
  // Without the check itself, which may be what is wrong with the tables.
  const check = await ask("from-master", { tables: withoutCheck(state.tables, name), check: state.tables.checks[name] });
  if (check) commit(withValue(state.tables, ["checks", name], check));
}

export const withoutFeatures = (names) =>
  names.reduce((tables, name) => withoutFeature(tables, name, state.opening.measures), state.tables);

/** The features that a mask covers whole, and that can therefore not be found. */
export function featuresUnder([left, top, right, bottom]) {
  const isCovered = (points) => points.length && points.every(([x, y]) => left <= x && x <= right && top <= y && y <= bottom);
  return Object.keys(state.tables.features ?? {}).filter((name) => isCovered(outlineOf(state.tables.features[name])));
}

export function removeSelection() {
  const { selection, tables } = state;
  const without = {
    features: () => withoutFeatures(selection.names),
    check: () => withoutCheck(tables, selection.name),
    mask: () => withMask(tables, selection.index, null),
  };
  if (selection) commit(without[selection.kind](), { selection: null });
}
