// Line charts of one run or several: losses, forces, probes and surface values.

import { card, h, select, words } from "./dom.js";
import { draw, plain, titled } from "./plot.js";

const TERMS = ["total", "momentum", "divergence", "boundary", "data"];
const GROUPS = { forces: "Forces on", probes: "Probe", surfaces: "Surface of" };
const ABSCISSAS = ["t", "s", "x"];
const PLACES = [...ABSCISSAS, "y"];
const CHART_HEIGHT = 260;

const line = (name, x, y) => ({
  name: plain(name),
  x,
  y,
  mode: x.length > 1 ? "lines" : "markers",
  line: { width: 1.8 },
});

/** Every term of one run, or the totals of several. */
export function drawLosses(element, runs, height = 300) {
  const traces = runs.flatMap(({ name, losses }) =>
    (runs.length > 1 ? ["total"] : TERMS)
      .filter((term) => losses.some((row) => row[term] > 0))
      .map((term) =>
        line(
          name ?? term,
          losses.map((row) => row.step),
          losses.map((row) => row[term] || null),
        ),
      ),
  );
  return draw(element, traces, {
    height,
    showlegend: true,
    xaxis: titled("step"),
    yaxis: titled("loss", { type: "log" }),
  });
}

/** A card for each obstacle or probe that has lists of values. Each is drawn when it comes into view. */
export function curveCards(runs) {
  return Object.entries(GROUPS).flatMap(([group, title]) => {
    const names = new Set(runs.flatMap(({ metrics }) => Object.keys(metrics[group] ?? {})));
    return [...names].map((name) =>
      chart(
        `${title} ${name}`,
        runs.map((run) => ({ ...run, data: run.metrics[group]?.[name] ?? {} })),
      ),
    );
  });
}

function chart(title, runs) {
  const lists = [
    ...new Set(runs.flatMap(({ data }) => Object.keys(data).filter((key) => Array.isArray(data[key])))),
  ];
  const along = ABSCISSAS.find((key) => lists.includes(key));
  const quantities = lists.filter((key) => !PLACES.includes(key));
  if (!along || !quantities.length) return null;
  const plot = h("", { style: `height: ${CHART_HEIGHT}px` });
  const show = () => {
    const traces = runs
      .filter(({ data }) => data[along])
      .map(({ name, data }) => line(name ?? menu.value, data[along], data[menu.value]));
    const yaxis = titled(words(menu.value), { range: along === "t" ? settledRange(traces) : undefined });
    const layout = { height: CHART_HEIGHT, xaxis: titled(along), yaxis, uirevision: menu.value };
    return draw(plot, traces, layout);
  };
  const menu = select(
    quantities.map((key) => [key, words(key)]),
    { onchange: show, ariaLabel: title },
  );
  new IntersectionObserver((entries, observer) => {
    if (!entries.at(-1).isIntersecting) return;
    observer.disconnect();
    show();
  }).observe(plot);
  return card(null, h(".row", {}, h("h2.grow", {}, title), menu), plot);
}

/** The range without the first few values, so that the spike of an impulsive start does not flatten the rest. */
function settledRange(traces) {
  const values = traces
    .flatMap(({ y = [] }) => y.slice(Math.floor(y.length / 50)))
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const room = 0.08 * (values.at(-1) - values[0]);
  return room > 0 ? [values[0] - room, values.at(-1) + room] : undefined;
}
