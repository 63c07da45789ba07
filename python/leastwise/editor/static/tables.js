// Edits of a recipe's tables. Each returns new tables.

/** Sets the value at a path of keys. Undefined removes the key. */
export function withValue(table = {}, [key, ...rest], value) {
  const entry = rest.length ? withValue(Object.hasOwn(table, key) ? table[key] : {}, rest, value) : value;
  const changed = { ...table, [key]: entry };
  if (entry === undefined) delete changed[key];
  return changed;
}

export function withMask(tables, index, box) {
  const masks = (tables.locate.ignore_px ?? []).toSpliced(index, 1, ...(box ? [box] : []));
  return withValue(tables, ["locate", "ignore_px"], masks.length ? masks : undefined);
}

export function unusedName(section = {}, stem) {
  let name = stem;
  for (let number = 2; Object.hasOwn(section, name); number++) name = `${stem}_${number}`;
  return name;
}

/** The features that a check or a constructed feature needs. */
export const uses = (table) => [...(table.of ?? []), ...(table.datums ?? [])];

const mapSection = (section = {}, change) => Object.fromEntries(Object.entries(section).flatMap(change));

function renamed(tables, section, from, to) {
  const swap = (name) => (name === from ? to : name);
  const keys = section === "features" ? ["of", "datums"] : ["bonus_from"];
  const follow = (table) =>
    mapSection(table, ([key, value]) => [[key, keys.includes(key) ? (value.map?.(swap) ?? swap(value)) : value]]);
  return mapSection(tables, ([key, value]) => {
    if (key !== "features" && key !== "checks") return [[key, value]];
    return [[key, mapSection(value, ([name, table]) => [[key === section ? swap(name) : name, follow(table)]])]];
  });
}

export const withCheckName = (tables, from, to) => renamed(tables, "checks", from, to);

/** A check that is named after the feature and its measure follows the new name. */
export function withFeatureName(tables, from, to) {
  for (const [name, { measure }] of Object.entries(tables.checks ?? {})) {
    if (name === `${from}_${measure}`) tables = withCheckName(tables, name, unusedName(tables.checks, `${to}_${measure}`));
  }
  return renamed(tables, "features", from, to);
}

export function withoutCheck(tables, removed) {
  const checks = mapSection(tables.checks, ([name, check]) => {
    if (name === removed) return [];
    return [[name, check.bonus_from === removed ? withValue(check, ["bonus_from"], undefined) : check]];
  });
  return { ...tables, checks };
}

/** Removes a feature with all that needs it. A check of any number of features keeps the others. */
export function withoutFeature(tables, removed, measures) {
  tables = withValue(tables, ["features", removed], undefined);
  const users = (section = {}) => Object.entries(section).filter(([, table]) => uses(table).includes(removed));
  for (const [name, check] of users(tables.checks)) {
    const others = check.of.filter((feature) => feature !== removed);
    const survives = measures[check.measure].takesMany && others.length;
    tables = survives ? withValue(tables, ["checks", name, "of"], others) : withoutCheck(tables, name);
  }
  for (const [name] of users(tables.features)) tables = withoutFeature(tables, name, measures);
  return tables;
}
