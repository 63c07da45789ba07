// The fields of a table's form, built from the recipe's JSON schema.

import { html, spaced } from "./dom.js";
import { commit, state } from "./store.js";
import { withValue } from "./tables.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** Infinity travels as null. Text that is no number stays text, so that the recipe is refused. */
function parsed(text) {
  if (text === "inf") return null;
  return NUMBER.test(text) ? Number(text) : text;
}

const written = (value) => (value === null ? "inf" : String(value ?? ""));

export function numberInput(attributes, onWords) {
  function oninput({ target }) {
    const values = target.value.split(/\s+/).filter(Boolean).map(parsed);
    const isWrong = values.some((value) => typeof value === "string");
    target.setCustomValidity(isWrong ? "Type a number, with a decimal point." : "");
    target.title = target.validationMessage;
    onWords(values.length > 1 ? values : values[0]);
  }
  return html("input", { inputmode: "decimal", autocomplete: "off", ...attributes, oninput });
}

export function choice(attributes, options, value, onChoice, wording = (option) => option) {
  const onchange = ({ target }) => onChoice(options[target.selectedIndex]);
  const entries = options.map((option) => html("option", { selected: option === value }, option === undefined ? "–" : wording(option)));
  return html("select", { ...attributes, onchange }, entries);
}

/** The controls for one key. `names` lists what it may name, if it names features or checks. */
function controls(key, schema, value, set, { names, placeholder }) {
  const kinds = (schema.anyOf ?? [schema]).filter((kind) => kind.type !== "null");
  const [kind] = kinds;
  const label = (index) => ({ "aria-label": index === undefined ? key : `${key} ${index + 1}` });
  const isOptional = schema.default === null;

  if (names && kind.type === "array") {
    let chosen = value;
    return value.map((name, i) => choice(label(i), names, name, (other) => set((chosen = chosen.with(i, other)))));
  }
  if (names) return choice(label(), [undefined, ...names], value, set);
  if (kind.enum) return choice(label(), isOptional ? [undefined, ...kind.enum] : kind.enum, value ?? schema.default ?? undefined, set, spaced);
  if (kind.type === "boolean") {
    const onchange = ({ target }) => set(target.checked === schema.default ? undefined : target.checked);
    return html("input", { ...label(), type: "checkbox", checked: value ?? schema.default, onchange });
  }
  if (kind.type === "string") {
    return html("input", { ...label(), value, oninput: ({ target }) => set(target.value || undefined) });
  }
  if (kinds.length === 1 && kind.prefixItems) {
    const entries = kind.prefixItems.map((_, i) => value?.[i]);
    return entries.map((entry, i) =>
      numberInput({ ...label(i), value: written(entry), placeholder: schema.default?.[i] }, (typed) => {
        entries[i] = typed;
        set(entries.every((one) => one === undefined) ? undefined : entries.map((one, j) => one ?? schema.default?.[j] ?? ""));
      }),
    );
  }
  const text = [value].flat().map(written).join(" ");
  return numberInput({ ...label(), value: text, placeholder: placeholder ?? schema.default }, set);
}

export function row(label, unit, ...inputs) {
  return html("div", { class: "row" }, html("span", {}, label, unit && html("small", {}, unit)), html("div", {}, inputs));
}

/**
 * The form of the table at `path`. The keys that are set, or `first`, are in view; the others fold
 * away, and the `hidden` ones have no field. `extras` has the unit, names or placeholder of a key.
 */
export function form(path, { properties }, { first = [], hidden = [], extras = {} }) {
  const table = path.reduce((parent, key) => parent?.[key], state.tables) ?? {};
  function field(key) {
    const set = (value) => commit(withValue(state.tables, [...path, key], value), { field: JSON.stringify([path, key]) });
    const [, label, suffix] = key.match(/^(.*?)(?:_(px|deg))?$/);
    const unit = { px: "px", deg: "°" }[suffix] ?? extras[key]?.unit;
    return row(spaced(label), unit, controls(key, properties[key], table[key], set, extras[key] ?? {}));
  }
  const keys = Object.keys(properties).filter((key) => !hidden.includes(key));
  const inView = [...new Set([...first, ...Object.keys(table)])].filter((key) => keys.includes(key));
  const folded = keys.filter((key) => !inView.includes(key));
  return [inView.map(field), folded.length > 0 && html("details", {}, html("summary", {}, "More"), folded.map(field))];
}
