// Numbers and verdicts in words.

import { state } from "./store.js";

export const VERDICTS = { pass: "Pass", fail: "Fail", error: "Not measured" };

const ownUnit = (check) => state.opening.measures[check.measure].unit;

export const unitOf = (check) => (check && ownUnit(check) ? "°" : (state.results?.unit ?? ""));

/** A value of a check, or with no check a length. */
export const number = (value, check) =>
  typeof value === "number" ? value.toFixed(check && ownUnit(check) ? 2 : state.results.decimals) : "–";

export function limitsInWords({ nominal, tolerance, min, max }) {
  if (Array.isArray(tolerance)) return `${nominal} ${tolerance.map((side) => (side > 0 ? `+${side}` : side)).join(" / ")}`;
  if (tolerance !== undefined) return `${nominal} ± ${tolerance}`;
  if (min !== undefined) return max === undefined ? `≥ ${min}` : `${min} to ${max}`;
  return max === undefined ? "no limit" : `≤ ${max}`;
}

/** What a check read on every part of every picture. */
export function readings(name) {
  return (state.results?.frames ?? []).flatMap((frame, picture) =>
    frame.parts.map((part, index) => ({
      picture,
      part: frame.parts.length > 1 && index + 1,
      value: part.values[name],
      range: part.ranges[name],
      fails: part.failed.includes(name),
    })),
  );
}
