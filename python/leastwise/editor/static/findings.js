// What was measured: the lists of checks and features, the strip of pictures, and the details.

import { shapeOf } from "./actions.js";
import { byId, classes, fill, html, spaced, svg } from "./dom.js";
import { VERDICTS, limitsInWords, number, readings, unitOf } from "./format.js";
import { ICONS, icon } from "./icons.js";
import { zoomTo } from "./stage.js";
import { pick, picked, select, show, state } from "./store.js";

const MAX_FLAWS_LISTED = 12;

const badge = (status) => html("span", { class: `badge ${status}` }, VERDICTS[status]);

/** Every part's value as a dot, over the band that passes. */
function dotPlot(name) {
  const [width, inset] = [92, 5];
  const dots = readings(name).filter(({ value }) => typeof value === "number");
  const [low, high] = state.results?.limits[name] ?? [null, null];
  const all = [low, high, ...dots.map(({ value }) => value)].filter((value) => value !== null);
  const [least, span] = [Math.min(...all), Math.max(...all) - Math.min(...all)];
  const x = (value) => (span ? inset + ((width - 2 * inset) * (value - least)) / span : width / 2);
  const [left, right] = [low === null ? 0 : x(low), high === null ? width : x(high)];
  return svg("svg", { class: "dots", width, height: 14, "aria-hidden": "true" },
    svg("path", { d: `M0 7H${width}` }),
    (low ?? high) !== null && svg("rect", { x: left, y: 1, width: right - left, height: 12, rx: 2 }),
    dots.map(({ value, fails, picture }) =>
      svg("circle", { cx: x(value), cy: 7, r: picture === state.shown ? 3.5 : 2.2, class: classes({ fails }) })));
}

function checkRow([name, check]) {
  const here = readings(name).filter(({ picture }) => picture === state.shown);
  const worst = here.find(({ fails }) => fails) ?? here[0];
  const isSelected = state.selection?.kind === "check" && state.selection.name === name;
  return html("button", { class: "check", "data-key": `check ${name}`, "aria-pressed": String(isSelected), onclick: () => select({ kind: "check", name }) },
    html("b", { title: name }, name),
    html("output", { class: classes({ fails: worst?.fails }) }, number(worst?.value, check), html("small", {}, unitOf(check))),
    html("small", {}, limitsInWords(check)),
    dotPlot(name));
}

function featureRow(name) {
  const onclick = (event) => pick(name, event.shiftKey || event.ctrlKey || event.metaKey);
  const fails = state.results?.curves.some((curve) => curve.name === name && curve.fails);
  const isLost = state.results?.frames[state.shown].parts.some((part) => Object.hasOwn(part.errors, name));
  return html("button", { class: classes({ item: true, fails: fails || isLost }), "data-key": `feature ${name}`, "aria-pressed": String(picked().includes(name)), title: name, onclick },
    icon(state.tables.features[name].arc_deg ? ICONS.arc : ICONS[shapeOf(name)]), html("span", {}, name));
}

let revealed = null; // The selection that was last scrolled to.

export function renderLists() {
  const checks = Object.entries(state.tables.checks ?? {});
  const features = Object.keys(state.tables.features ?? {});
  const empty = (text) => html("p", { class: "note" }, text);
  fill(byId("features"), features.length ? features.map(featureRow) : empty("Click an edge, or draw a shape."));
  fill(byId("checks"), checks.length ? checks.map(checkRow) : empty("Pick a feature to add a check."));
  if (revealed !== state.selection) document.querySelector("nav [aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  revealed = state.selection;
}

let thumbnails = { of: null };

export function renderSamples() {
  const { pictures } = state.opening;
  if (thumbnails.of !== pictures) {
    thumbnails = { of: pictures, images: pictures.map((_, i) => html("img", { src: `thumbnail/${i}?stamp=${state.opening.stamp}`, alt: "" })) };
  }
  fill(byId("samples"), pictures.map(({ name }, i) => {
    const frame = state.results?.frames[i];
    const attributes = { "data-key": `picture ${i}`, "aria-pressed": String(i === state.shown), title: [name, ...(frame?.causes ?? [])].join("\n") };
    return html("button", { ...attributes, onclick: () => show(i) },
      thumbnails.images[i], frame && badge(frame.status), html("span", {}, i ? name : "Master"));
  }));
  const statuses = (state.results?.frames ?? []).map(({ status }) => status);
  fill(byId("tally"), Object.entries(VERDICTS).map(([status, word]) => {
    const count = statuses.filter((one) => one === status).length;
    return count > 0 && html("span", { class: `badge ${status}` }, `${count} ${word.toLowerCase()}`);
  }));
}

function valuesOf(name) {
  const check = state.tables.checks[name];
  const rows = readings(name).map(({ picture, part, value, range, fails }) =>
    html("button", { class: classes({ finding: true, fails }), "aria-pressed": String(picture === state.shown), onclick: () => show(picture) },
      html("span", {}, picture ? state.opening.pictures[picture].name : "Master", part && ` · ${part}`),
      range && html("small", { title: "The least and the greatest two-point size" }, range.map((size) => number(size, check)).join(" – ")),
      html("output", {}, number(value, check))));
  return html("section", {}, html("h2", {}, "Values", html("small", {}, unitOf(check))), rows);
}

function verdictOf({ status, causes, parts }) {
  const flaws = parts.flatMap((part) => part.flaws).toSorted((a, b) => b.fails - a.fails);
  const failed = [...new Set(parts.flatMap((part) => part.failed))].filter((name) => Object.hasOwn(state.tables.checks ?? {}, name));
  const troubles = parts.flatMap(({ errors, gaps }) => [
    ...Object.entries(errors).map(([name, text]) => `${name}: ${text}`), ...gaps.map((name) => `gap in ${name}`),
  ]);
  const isExplained = failed.length || troubles.length || flaws[0]?.fails;
  return html("section", {},
    html("h2", { class: "verdict" }, html("span", {}, state.opening.pictures[state.shown].name), badge(status)),
    [...new Set(isExplained ? troubles : causes)].map((text) => html("p", { class: "fails" }, text)),
    failed.map((name) =>
      html("button", { class: "finding fails", onclick: () => select({ kind: "check", name }) }, html("span", {}, name), html("output", {}, "out of tolerance"))),
    flaws.slice(0, MAX_FLAWS_LISTED).map(({ kind, feature, height, position, fails }) =>
      html("button", { class: classes({ finding: true, fails }), title: "Zoom to it", onclick: () => zoomTo(position) },
        html("span", {}, spaced(kind), feature && ` on ${feature}`), html("output", {}, `${number(height)} ${unitOf()}`))),
    flaws.length > MAX_FLAWS_LISTED && html("p", { class: "note" }, `and ${flaws.length - MAX_FLAWS_LISTED} more flaws`),
    status === "pass" && !flaws.length && html("p", { class: "note" }, "No flaw, and every check within its limits."),
    [...state.results.notes, ...state.opening.unreadable].map((text) => html("p", { class: "caution" }, text)));
}

export function renderFindings() {
  const { results, selection, shown } = state;
  // With nothing selected, the verdict matters more than the settings.
  byId("findings").classList.toggle("first", !selection);
  fill(byId("findings"), results && (selection?.kind === "check" ? valuesOf(selection.name) : verdictOf(results.frames[shown])));
}
