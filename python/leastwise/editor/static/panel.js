// The form for what is selected, or for the whole recipe when nothing is.

import {
  addCheck, addFeature, featuresUnder, hasTarget, possibleChecks, possibleConstructions,
  removeSelection, schemaOf, shapeOf, takeFromMaster, withoutFeatures,
} from "./actions.js";
import { byId, fill, html, spaced } from "./dom.js";
import { choice, form, numberInput, row } from "./fields.js";
import { number, unitOf } from "./format.js";
import { ask, commit, picked, state } from "./store.js";
import { withCheckName, withFeatureName } from "./tables.js";

const button = (text, onclick, kind) => html("button", { class: kind, onclick }, text);
const note = (text) => html("p", { class: "note" }, text);
const section = (title, ...content) => html("section", {}, html("h2", {}, title), content);
const heading = (kind, name) =>
  html("section", { class: "heading" }, html("h2", {}, kind), button("Delete", removeSelection, "quiet"), name);

function nameInput(sectionKey, name) {
  function onchange({ target }) {
    const wanted = target.value.trim();
    const isTaken = wanted !== name && Object.hasOwn(state.tables[sectionKey], wanted);
    target.setCustomValidity(isTaken ? "That name is taken." : wanted ? "" : "It needs a name.");
    if (!target.reportValidity() || wanted === name) return;
    const selection = sectionKey === "checks" ? { kind: "check", name: wanted } : { kind: "features", names: [wanted] };
    commit((sectionKey === "checks" ? withCheckName : withFeatureName)(state.tables, name, wanted), { selection });
  }
  return html("input", { class: "name", "aria-label": "name", value: name, spellcheck: "false", onchange });
}

function featuresPanel(names) {
  const [name] = names;
  const table = state.tables.features[name];
  const chips = (offers, key, add) =>
    html("div", { class: "chips" }, offers.map((offer) => button(spaced(offer[key]), () => add(offer))));
  const constructions = possibleConstructions();
  const isAlone = names.length === 1;
  const schema = schemaOf("shape", table.construct ? "constructed" : table.shape);
  const extras = { of: { names: Object.keys(state.tables.features) } };
  const settings = { first: [...schema.required, "angle_deg", "search_px", "watch"], hidden: ["shape", "construct"], extras };
  return [
    isAlone
      ? heading(spaced(table.construct ?? shapeOf(name)), nameInput("features", name))
      : heading(`${names.length} features`, html("p", { class: "name" }, names.join(", "))),
    section("Add a check", chips(possibleChecks(), "measure", addCheck),
      isAlone && note("Shift-click a second feature for a distance or an angle, or two datums for a position.")),
    constructions.length > 0 && section("Construct", chips(constructions, "construct", addFeature)),
    isAlone && section(table.construct ? "Made from" : "Search", form(["features", name], schema, settings)),
  ];
}

function checkPanel(name) {
  const check = state.tables.checks[name];
  const features = { names: Object.keys(state.tables.features) };
  const inUnit = { unit: unitOf(check) };
  const { isZone } = state.opening.measures[check.measure];
  const limits = isZone ? ["max"] : "min" in check || "max" in check ? ["min", "max"] : ["nominal", "tolerance"];
  const extras = {
    of: features, datums: features, nominal: inUnit, min: inUnit, max: inUnit, at: inUnit,
    tolerance: { ...inUnit, placeholder: "0.1  or  -0.1 0.2" },
    bonus_from: { names: Object.keys(state.tables.checks).filter((other) => other !== name) },
  };
  const settings = { first: ["of", "datums", "at", ...limits, "size"], hidden: ["measure"], extras };
  return [
    heading(spaced(check.measure), nameInput("checks", name)),
    html("section", {},
      form(["checks", name], schemaOf("measure", check.measure), settings),
      hasTarget(check) && button(`Take the master's ${check.datums ? "place" : "value"}`, () => takeFromMaster(name))),
  ];
}

function maskPanel(index) {
  const covered = featuresUnder(state.tables.locate.ignore_px[index]);
  return [
    heading("Mask", note("What lies here on the master is neither matched nor judged. It follows the part.")),
    covered.length > 0 && section("Under it", note(`These cannot be measured: ${covered.join(", ")}.`),
      button("Delete them", () => commit(withoutFeatures(covered)))),
  ];
}

function scaleSection() {
  const { tables, opening } = state;
  const sizes = Object.keys(tables.checks ?? {}).filter((name) => opening.measures[tables.checks[name].measure].calibrates);
  const typed = { size: tables.pixel_size, check: sizes[0] };
  const unit = html("input", { "aria-label": "unit", required: true, value: tables.pixel_size ? tables.unit : "mm" });
  const size = numberInput({ "aria-label": "pixel size", value: typed.size }, (value) => (typed.size = value));
  async function onsubmit(event) {
    event.preventDefault();
    const scale = typed.known === undefined ? { pixel_size: typed.size ?? 0 } : { known: { [typed.check]: typed.known } };
    const scaled = await ask("scale", { unit: unit.value.trim(), ...scale });
    if (scaled) commit(scaled);
  }
  return section("Scale", html("form", { onsubmit },
    !tables.pixel_size && note("Lengths are in pixels. Give the size of one, or a true size of the master."),
    row("unit", null, unit),
    row("pixel size", null, size),
    sizes.length > 0 && [
      row("or the master's", null, choice({ "aria-label": "known check" }, sizes, typed.check, (name) => (typed.check = name))),
      row("is truly", null, numberInput({ "aria-label": "known size" }, (value) => (typed.known = value))),
    ],
    html("button", {}, "Set the scale")));
}

function recipePanel() {
  const { tables, results, opening } = state;
  const { Outline, Locate } = opening.schema.$defs;
  const limits = Object.entries(results?.flawLimits ?? {}).map(([kind, limit]) => [`max_${kind}`, { unit: unitOf(), placeholder: number(limit) }]);
  const extras = Object.fromEntries(limits);
  const ofDrawing = Object.keys(Outline.properties).filter((key) => key.startsWith("drawing"));
  return [
    !("camera" in tables) && scaleSection(),
    section("Flaws", form(["outline"], Outline, { first: Object.keys(extras), hidden: ofDrawing, extras })),
    tables.locate && section("Locating", form(["locate"], Locate, { first: ["count", "angle_deg"], hidden: ["reference", "ignore_px", "ignore_frame_px"] })),
  ];
}

const PANELS = {
  features: () => featuresPanel(picked()),
  check: ({ name }) => checkPanel(name),
  mask: ({ index }) => maskPanel(index),
};

let built = null;

/** Builds the form anew only when it must, so that typing keeps its place. */
export function renderPanel() {
  const { selection, formVersion, results } = state;
  const version = `${formVersion} ${results?.unit}`;
  if (built === version) return;
  built = version;
  fill(byId("form"), selection ? PANELS[selection.kind](selection) : recipePanel());
  if (selection?.isNew) {
    selection.isNew = false;
    byId("form").querySelector(".row:not(details *) :is([aria-label=tolerance], [aria-label=max])")?.focus();
  }
}
