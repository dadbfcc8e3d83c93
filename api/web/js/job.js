// One job: its progress and losses while it runs, then its verdict, fields and figures.

import { follow, get, hasEnded, jobPath, post, remove } from "./api.js";
import { curveCards, drawLosses } from "./curves.js";
import { button, card, errorBox, fill, h, words } from "./dom.js";
import { downloadCard } from "./downloads.js";
import { metricsTable } from "./metrics.js";
import { fieldPlayer } from "./player.js";
import { release } from "./plot.js";
import { refreshJobs } from "./sidebar.js";
import { badge, nameOf, verdict } from "./status.js";

const REDRAW_MILLISECONDS = 300;

export async function jobView(root, [id], signal) {
  let job = await get(jobPath(id), signal);
  if (!hasEnded(job)) {
    await watch(root, job, signal);
    job = await get(jobPath(id), signal);
    refreshJobs();
  }
  const [losses, metrics] = await Promise.all([
    get(jobPath(id, "/losses"), signal),
    job.has_result && get(jobPath(id, "/metrics"), signal),
  ]);
  const player = metrics && (await fieldPlayer([job], signal));
  const chart = h("");
  const curves = curveCards(metrics ? [{ metrics }] : []);
  const isWide = player && player.grid.aspect > 1.4;
  release(root);
  fill(
    root,
    heading(job, badge(job)),
    job.error && h(".notice.bad", {}, job.error),
    metrics && verdict(metrics),
    !metrics && !job.error && h(".notice.idle", {}, "It was cancelled before there was a model to keep."),
    isWide && player.element,
    h(
      ".columns",
      {},
      h(".stack", {}, !isWide && player?.element, curves, losses.length > 0 && card("Losses", chart)),
      metrics && h(".stack", {}, downloadCard(job, player), card("Figures", metricsTable([metrics]))),
    ),
  );
  await Promise.all([player && player.show(), drawLosses(chart, [{ losses }])]);
}

function heading(job, state) {
  const errors = errorBox();
  const erase = async () => {
    if (!confirm("Delete this job and its results?")) return;
    await remove(jobPath(job.id));
    location.hash = "#/new";
  };
  const actions = [
    job.sweep && h("a.button", { href: `#/sweep/${job.sweep}` }, "Its sweep"),
    h("a.button", { href: `#/new/${job.id}` }, "Edit a copy"),
    hasEnded(job)
      ? button("Delete", errors.guard(erase))
      : button(
          "Cancel",
          errors.guard(() => post(jobPath(job.id, "/cancel"))),
        ),
  ];
  return [
    h(".row", {}, h("h1", {}, nameOf(job)), state, h("code.muted.grow", {}, job.id), actions),
    errors.element,
  ];
}

async function watch(root, job, signal) {
  const [state, note, bar, chart] = [h("span"), h("p.muted"), h("progress"), h("")];
  const losses = [];
  let stale = true;
  const redraw = () => {
    if (!stale) return;
    stale = false;
    const { stage, step, fraction, seconds_left: left } = job.progress;
    const running = [
      words(stage ?? "starting"),
      step && `step ${step}`,
      left && `at most ${Math.ceil(left)} s left`,
    ];
    fill(state, badge(job));
    fill(
      note,
      job.status === "queued"
        ? `Waiting for ${job.waiting_for ?? "a worker"}`
        : running.filter(Boolean).join(" · "),
    );
    bar.value = fraction;
    drawLosses(chart, [{ losses }], 380);
  };
  const onEvent = (kind, { losses: row, ...news }) => {
    Object.assign(kind === "status" ? job : job.progress, news);
    while (row && losses.at(-1)?.step >= row.step) losses.pop(); // A resumed job goes back to its checkpoint.
    if (row) losses.push(row);
    stale = true;
  };
  fill(root, heading(job, state), card(null, note, bar), card("Losses", chart));
  redraw();
  const timer = setInterval(redraw, REDRAW_MILLISECONDS);
  await follow(job.id, onEvent, signal).finally(() => clearInterval(timer));
}
