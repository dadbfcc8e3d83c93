// One field of one or more jobs, played through time on one colour scale.

import { get, jobPath } from "./api.js";
import { button, card, errorBox, figure, fill, h, pause, select, words } from "./dom.js";
import { draw, plain, plane } from "./plot.js";
import { nameOf } from "./status.js";

const DIVERGING = [
  "#053061",
  "#2166ac",
  "#4393c3",
  "#92c5de",
  "#d1e5f0",
  "#f7f7f7",
  "#fddbc7",
  "#f4a582",
  "#d6604d",
  "#b2182b",
  "#67001f",
];
const CENTRED = DIVERGING.map((colour, index) => [index / (DIVERGING.length - 1), colour]);
const FILM_MILLISECONDS = 6000;

/** Call `show` once `element` is on the page. */
export async function fieldPlayer(jobs, signal) {
  const grids = await Promise.all(jobs.map((job) => get(jobPath(job.id, "/grid"), signal)));
  const shared = Object.entries(grids[0].fields).filter(([name]) =>
    grids.every((grid) => name in grid.fields),
  );
  const times = grids.map((grid) => grid.t ?? []).reduce((most, t) => (t.length > most.length ? t : most));
  const [errors, plots, scales] = [errorBox(), jobs.map(() => h(".field-plot")), new Map()];
  let [playing, drawing, behind] = [false, false, false];

  const time = () => (grids.some((grid) => grid.fields[menu.value].timed) ? times[slider.value] : undefined);

  async function scaleOf(name) {
    const each = await Promise.all(jobs.map((job) => get(jobPath(job.id, `/grid/${name}/colours`), signal)));
    return {
      ...each[0],
      low: Math.min(...each.map(({ low }) => low)),
      high: Math.max(...each.map(({ high }) => high)),
    };
  }

  async function drawAll() {
    const [name, t] = [menu.value, time()];
    if (!scales.has(name)) scales.set(name, await scaleOf(name));
    const within = (grid) =>
      grid.t && t !== undefined ? Math.min(Math.max(t, grid.t[0]), grid.t.at(-1)) : undefined;
    const query = (grid) => (within(grid) === undefined ? "" : `?t=${encodeURIComponent(within(grid))}`);
    const frames = await Promise.all(
      jobs.map((job, index) => get(jobPath(job.id, `/grid/${name}${query(grids[index])}`), signal)),
    );
    await Promise.all(
      frames.map((frame, index) => drawFrame(plots[index], grids[index], name, frame, scales.get(name))),
    );
    timeline.hidden = t === undefined;
    fill(clock, `t = ${figure(t)}`);
  }

  /** Requests that come while a frame is on its way collapse into one. */
  async function show() {
    behind = true;
    if (drawing) return;
    for (drawing = true; behind;) {
      behind = false;
      await errors.guard(drawAll)();
    }
    drawing = false;
  }

  async function toggle() {
    const turn = (playing = playing ? false : Symbol());
    fill(play, playing ? "Pause" : "Play");
    while (turn && playing === turn && !signal.aborted) {
      slider.value = (Number(slider.value) + 1) % times.length;
      await Promise.all([show(), pause(Math.min(FILM_MILLISECONDS / times.length, 250))]);
    }
  }

  const menu = select(
    shared.map(([name, { long_name }]) => [name, words(long_name)]),
    { value: "vorticity", onchange: show, ariaLabel: "Field" },
  );
  const slider = h("input.grow", {
    type: "range",
    max: times.length - 1,
    value: times.length - 1,
    oninput: show,
    ariaLabel: "Time",
  });
  const [play, clock] = [button("Play", toggle), h("span.clock")];
  const timeline = h(".row.grow", { hidden: !times.length }, play, slider, clock);
  const panels = plots.map((plot, index) =>
    h("", {}, jobs.length > 1 && h("h2", {}, nameOf(jobs[index])), plot),
  );
  const element = card(null, h(".row", {}, menu, timeline), errors.element, h(".columns", {}, panels));
  return { element, show, time, menu, grid: grids[0] };
}

function drawFrame(element, grid, name, { x, y, values }, { low, high, centred }) {
  const { long_name, units } = grid.fields[name];
  const span = (axis) => [axis[0], axis.at(-1)];
  const layout = plane(element, span(x), span(y), grid.obstacles, { unit: grid.units.x });
  const title = { text: plain(`${long_name} [${units}]`), side: "right" };
  const heatmap = {
    type: "heatmap",
    x,
    y,
    z: values,
    zmin: low,
    zmax: high,
    zsmooth: "best",
    colorscale: centred ? CENTRED : "Viridis",
    colorbar: { title, thickness: 12, outlinewidth: 0, ypad: 0, exponentformat: "power" },
    hovertemplate: "x %{x:.4g}<br>y %{y:.4g}<br><b>%{z:.6g}</b><extra></extra>",
  };
  // A square domain would otherwise stand far from its colour bar.
  element.style.maxWidth = `${Math.max((460 * (x.at(-1) - x[0])) / (y.at(-1) - y[0]) + 170, 320)}px`;
  return draw(element, [heatmap], { ...layout, margin: { r: 100 } });
}
