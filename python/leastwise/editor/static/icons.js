// Line drawings on a grid of 16 by 16.

import { svg } from "./dom.js";

export const ICONS = {
  select: "M3.5 2l9 6-4 1-2 4.5z",
  line: "M2.5 13.5l11-11",
  circle: "M2.5 8a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0",
  arc: "M3 13A10 10 0 0 1 13 3",
  slot: "M5 4.5h6a3.5 3.5 0 0 1 0 7H5a3.5 3.5 0 0 1 0-7",
  rectangle: "M2 4h12v8H2z",
  ellipse: "M1.5 8a6.5 4 0 1 0 13 0a6.5 4 0 1 0-13 0",
  point: "M8 3v10M3 8h10",
  mask: "M2.5 2.5h11v11h-11zM2.5 8L8 2.5M2.5 13.5l11-11M8 13.5L13.5 8",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
};

export const icon = (d) => svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d }));
