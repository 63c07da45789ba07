// The page's state, its undo history, and its talk with the server.
// Tables are never changed in place, so that a version is known by its identity.

export const state = {
  opening: null, // What the server says of the recipe, its schema and its pictures.
  tables: null,
  savedTables: null,
  stamp: null, // Of the file that the tables come from.
  past: [],
  future: [],
  results: null, // Of the last tables that could be run.
  isBusy: false, // Whether the results are about to change.
  asking: 0, // The other requests that are under way.
  refusal: null, // Why the present tables cannot be run.
  mishap: null, // Why the last request failed: { message, isConflict }.
  shown: 0, // The picture; 0 is the master.
  tool: "select",
  selection: null, // { kind: "features", names }, { kind: "check", name } or { kind: "mask", index }.
  formVersion: 0, // Rises whenever the form must be built anew.
};

let render = () => {};
let typedField = null;

export const onChange = (listener) => (render = listener);
export const isSaved = () => JSON.stringify(state.tables) === JSON.stringify(state.savedTables);
export const picked = () => (state.selection?.kind === "features" ? state.selection.names : []);

export function update(changes) {
  Object.assign(state, changes);
  render();
}

export function select(selection) {
  typedField = null;
  update({ selection, formVersion: state.formVersion + 1 });
}

/** Selects a feature, or with `isAdded` adds it to those that are picked or takes it out. */
export function pick(name, isAdded) {
  const others = isAdded ? picked().filter((other) => other !== name) : [];
  const names = isAdded && picked().includes(name) ? others : [...others, name];
  select(names.length ? { kind: "features", names } : null);
}

export function show(shown) {
  Object.assign(state, { shown, tool: "select" });
  run();
}

/** Makes `tables` the next version. All that is typed into one `field` is one step to undo. */
export function commit(tables, { field = null, selection = state.selection } = {}) {
  if (!field || field !== typedField) state.past.push(state.tables);
  typedField = field;
  const formVersion = state.formVersion + (field ? 0 : 1);
  Object.assign(state, { tables, selection, formVersion, future: [], mishap: null });
  run();
}

function travel(from, to) {
  if (!from.length) return;
  to.push(state.tables);
  state.tables = from.pop();
  state.mishap = null;
  select(stillExists(state.selection) ? state.selection : null);
  run();
}

export const undo = () => travel(state.past, state.future);
export const redo = () => travel(state.future, state.past);

function stillExists(selection) {
  const { features = {}, checks = {}, locate } = state.tables;
  if (selection?.kind === "features") return selection.names.every((name) => Object.hasOwn(features, name));
  if (selection?.kind === "check") return Object.hasOwn(checks, selection.name);
  return selection?.index < locate?.ignore_px?.length;
}

async function request(route, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(route, options).catch(() => {
    throw new Error("The editor has stopped. Start `leastwise edit` again.");
  });
  const answer = await response.json().catch(() => ({ problem: response.statusText }));
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.problem), { isConflict: response.status === 409 });
}

/** Asks about the present tables. A failure is shown, and gives undefined. */
export async function ask(route, body) {
  update({ asking: state.asking + 1 });
  try {
    return await request(route, body && { tables: state.tables, ...body });
  } catch (mishap) {
    state.mishap = mishap;
  } finally {
    update({ asking: state.asking - 1 });
  }
}

/** Measures the pictures. One request is under way at a time, and only the newest answer counts. */
async function run() {
  if (state.isBusy) return render();
  const { tables, shown } = state;
  const answer = request("run", { tables, shown }).then(
    (results) => ({ results, refusal: null }),
    (error) => ({ refusal: error.message }),
  );
  update({ isBusy: true });
  const outcome = await answer;
  state.isBusy = false;
  if (tables === state.tables && shown === state.shown) update(outcome);
  else run();
}

export async function save() {
  const { tables, stamp } = state;
  const answer = await ask("save", { stamp });
  if (answer) update({ stamp: answer.stamp, savedTables: tables, mishap: null });
}

/** Takes the recipe from its file. What was on the page stays one undo away. */
export async function open() {
  const opening = await ask("recipe");
  if (!opening) return;
  const { tables, stamp } = opening;
  // A taught master has no name until it is read back from a file.
  const named = (old) => (old.locate && tables.locate ? { ...old, locate: { ...old.locate, reference: tables.locate.reference } } : old);
  const past = [...state.past, state.tables].filter(Boolean).map(named);
  Object.assign(state, { opening, tables, stamp, past, future: [], results: null, mishap: null, shown: 0 });
  state.savedTables = stamp && tables;
  select(null);
  run();
}
