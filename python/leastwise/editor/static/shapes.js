// How the table of a feature is drawn, and how dragging changes it. Points are [x, y] in image px.

const DEGREE = Math.PI / 180;

export const plus = (a, b) => [a[0] + b[0], a[1] + b[1]];
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
export const times = (a, factor) => [a[0] * factor, a[1] * factor];
export const length = (a) => Math.hypot(...a);
export const heading = (a) => Math.atan2(a[1], a[0]) / DEGREE;
const polar = (radius, degrees) => [radius * Math.cos(degrees * DEGREE), radius * Math.sin(degrees * DEGREE)];
const middle = (a, b) => times(plus(a, b), 0.5);
const steps = (from, to, count) => Array.from({ length: count + 1 }, (_, i) => from + ((to - from) * i) / count);

/** Rounds every number in a table to a tenth, which is all that a search needs. */
export const tidy = (table) =>
  JSON.parse(JSON.stringify(table), (key, value) => (typeof value === "number" ? Math.round(10 * value) / 10 : value));

export const pathOf = (points) => `M${points.join("L")}`;

const line = {
  points: (t) => steps(0, 1, 32).map((share) => plus(t.start_px, times(minus(t.end_px, t.start_px), share))),
  handles: (t) => ["start_px", "end_px"].map((key) => ({ at: t[key], drag: (to) => ({ [key]: to }) })),
  drawn: (from, to) => ({ start_px: from, end_px: to }),
};

const circle = {
  points: (t) => steps(...(t.arc_deg ?? [0, 360]), 180).map((angle) => plus(t.center_px, polar(t.radius_px, angle))),
  handles(t) {
    const at = (angle) => plus(t.center_px, polar(t.radius_px, angle));
    const ends = (t.arc_deg ?? []).map((angle, end) => ({
      at: at(angle),
      drag(to) {
        const turn = heading(minus(to, t.center_px)) - angle;
        return { arc_deg: t.arc_deg.with(end, angle + turn - 360 * Math.round(turn / 360)) };
      },
    }));
    const halfway = t.arc_deg ? (t.arc_deg[0] + t.arc_deg[1]) / 2 : 0;
    return [...ends, { at: at(halfway), drag: (to) => ({ radius_px: length(minus(to, t.center_px)) }) }];
  },
  drawn: (from, to) => ({ center_px: middle(from, to), radius_px: length(minus(to, from)) / 2 }),
};

/** A shape with two axes, whose sizes are `perHalf` times their halves and stand under `key`. */
function oblong(key, perHalf, outline) {
  const halves = (t) => times(t[key], 1 / perHalf);
  const placed = (t, [along, across]) =>
    plus(t.center_px, plus(polar(along, t.angle_deg ?? 0), polar(across, (t.angle_deg ?? 0) + 90)));
  const resized = (t, axis, to) => ({ [key]: t[key].with(axis, perHalf * length(minus(to, t.center_px))) });
  return {
    points: (t) => outline(halves(t), t).map((point) => placed(t, point)),
    handles: (t) => [
      { at: placed(t, [halves(t)[0], 0]), drag: (to) => ({ ...resized(t, 0, to), angle_deg: heading(minus(to, t.center_px)) }) },
      { at: placed(t, [0, halves(t)[1]]), drag: (to) => resized(t, 1, to) },
    ],
    drawn(from, to) {
      const [wide, high] = minus(to, from).map((side) => (Math.abs(side) * perHalf) / 2);
      return { center_px: middle(from, to), [key]: [Math.max(wide, high), Math.min(wide, high)], angle_deg: wide < high ? 90 : 0 };
    },
  };
}

function roundedBox([a, b], radius) {
  const r = Math.min(radius, a, b);
  const corners = [[a - r, b - r], [r - a, b - r], [r - a, r - b], [a - r, r - b]];
  const points = corners.flatMap((corner, i) => steps(90 * i, 90 * i + 90, 24).map((angle) => plus(corner, polar(r, angle))));
  return [...points, points[0]];
}

export const SHAPES = {
  line,
  circle,
  slot: oblong("size_px", 2, (halves) => roundedBox(halves, Infinity)),
  rectangle: oblong("size_px", 2, (halves, t) => roundedBox(halves, t.corner_radius_px ?? 0)),
  ellipse: oblong("semi_axes_px", 1, ([a, b]) => steps(0, 360, 180).map((angle) => [polar(a, angle)[0], polar(b, angle)[1]])),
};

/** The points along a feature; none if it is constructed, or while a number of it is half typed. */
export function outlineOf(table) {
  try {
    const points = SHAPES[table.shape].points(table);
    return points.flat().every(Number.isFinite) ? points : [];
  } catch {
    return [];
  }
}

export function shifted(table, by) {
  const keys = ["start_px", "end_px", "center_px"].filter((key) => key in table);
  return Object.fromEntries(keys.map((key) => [key, plus(table[key], by)]));
}

/** Left, top, right and bottom. */
export const boundsOf = (points) =>
  [Math.min, Math.max].flatMap((most) => [0, 1].map((axis) => points.reduce((best, point) => most(best, point[axis]), points[0][axis])));

export const boxBetween = (a, b) => boundsOf([a, b]).map(Math.round);

export const cornersOf = ([left, top, right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];
