// Plotly, loaded once the page is up, with the page's look.

import { h } from "./dom.js";

const loaded = new Promise((onload, onerror) =>
  document.head.append(h("script", { src: "static/plotly.js", onload, onerror })),
);

export const PALETTE = [
  "#1f66b3",
  "#e0603f",
  "#2e9464",
  "#8a5cc2",
  "#d29a12",
  "#1a9fb0",
  "#c2488a",
  "#6b7686",
];

const AXIS = {
  gridcolor: "#edf0f4",
  linecolor: "#c5cdd8",
  zeroline: false,
  automargin: true,
  exponentformat: "power",
};
const LOOK = {
  font: { family: "system-ui, sans-serif", size: 12, color: "#1c2430" },
  colorway: PALETTE,
  margin: { l: 56, r: 12, t: 26, b: 44 },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  xaxis: AXIS,
  yaxis: AXIS,
};
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};

/** Plotly reads some HTML in labels, so users' text goes through this. */
export const plain = (text) =>
  String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const titled = (text, more = {}) => ({ title: { text: plain(text), standoff: 8 }, ...more });

export async function draw(element, traces, { height = 300, ...layout }) {
  element.style.height = `${height}px`;
  await loaded;
  if (!element.isConnected) return;
  await Plotly.react(element, traces, { template: { layout: LOOK }, uirevision: true, ...layout }, CONFIG);
}

/** Free the plots inside an element that is about to be emptied. */
export const release = (element) =>
  element.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));

/** The layout of a view of the plane, with equal axes, a height that suits it, and obstacles drawn. */
export function plane(element, x, y, obstacles, { unit, extra = 0 } = {}) {
  const axis = (name, range) =>
    titled(unit ? `${name} [${unit}]` : name, {
      range,
      constrain: "domain",
      showgrid: false,
      ticks: "outside",
    });
  const tall = ((element.clientWidth - 130) * (y[1] - y[0])) / (x[1] - x[0]);
  return {
    height: Math.round(Math.min(Math.max(tall, 70), 460)) + 76 + extra,
    xaxis: axis("x", x),
    yaxis: { ...axis("y", y), scaleanchor: "x" },
    shapes: Object.values(obstacles).map((corners) => ({
      type: "path",
      path: `M${corners.map((corner) => corner.map((value) => value.toFixed(20)).join(",")).join("L")}Z`,
      fillcolor: "#8a919c",
      line: { color: "#22262c", width: 1 },
    })),
  };
}
