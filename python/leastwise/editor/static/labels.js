// Labels that cover neither each other nor the features, placed greedily. All is in screen px.

import { svg } from "./dom.js";
import { boundsOf } from "./shapes.js";

// Rough sizes, which spare a layout of each label.
const LETTER_WIDTH = 6.4;
const HEIGHT = 17;

/** The places around a curve: of its box if it is closed, else of its middle. */
function placesBeside(points, width, gap) {
  const [first, last] = [points[0], points.at(-1)];
  const isClosed = Math.hypot(first[0] - last[0], first[1] - last[1]) < 2;
  const [left, top, right, bottom] = boundsOf(isClosed ? points : [points[Math.floor(points.length / 2)]]);
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const [across, up] = [gap + width / 2, gap + HEIGHT / 2];
  const corners = [right + across, left - across].flatMap((side) => [[side, top - up], [side, bottom + up]]);
  return [[x, top - up], [x, bottom + up], [right + across, y], [left - across, y], ...(isClosed ? [] : corners)];
}

/** Gives a function that makes a label `at` a place or `beside` a curve. Where there is no room it makes none, unless it `isNeeded`. */
export function labeller(obstacles) {
  const taken = [];
  return (text, kind, { at, beside, gap = 8, isNeeded }) => {
    const width = LETTER_WIDTH * text.length + 10;
    // A thing is [x, y], or a label's [x, y, width, height].
    const overlaps = (place, thing) =>
      2 * Math.abs(thing[0] - place[0]) < width + (thing[2] ?? 0) + 4 && 2 * Math.abs(thing[1] - place[1]) < HEIGHT + (thing[3] ?? 0) + 4;
    const isClearOf = (things) => (place) => !things.some((thing) => overlaps(place, thing));
    const free = at ? [at] : placesBeside(beside, width, gap).filter(isClearOf(taken));
    const place = free.find(isClearOf(obstacles)) ?? (isNeeded && free[0]);
    if (!place) return null;
    const [x, y] = place;
    taken.push([x, y, width, HEIGHT]);
    return svg("g", { class: `label ${kind}` },
      svg("rect", { x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT, rx: 4 }),
      svg("text", { x, y }, text));
  };
}
