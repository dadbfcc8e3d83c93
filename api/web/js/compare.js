// Jobs side by side.

import { get, jobPath } from "./api.js";
import { curveCards, drawLosses } from "./curves.js";
import { card, fill, h } from "./dom.js";
import { metricsTable } from "./metrics.js";
import { fieldPlayer } from "./player.js";
import { badge, nameOf } from "./status.js";

export async function compareView(root, ids, signal) {
  const named = await toldApart(await Promise.all(ids.map((id) => get(jobPath(id), signal))), signal);
  const jobs = named.filter((job) => job.has_result);
  const missing = named
    .filter((job) => !job.has_result)
    .map((job) => h(".notice.idle", {}, `${nameOf(job)} has no result: it is ${job.status}.`));
  fill(root, h("h1", {}, "Comparison"), missing);
  if (!jobs.length) return;

  const part = (job, name) => get(jobPath(job.id, `/${name}`), signal);
  const runs = await Promise.all(
    jobs.map(async (job) => ({
      name: nameOf(job),
      metrics: await part(job, "metrics"),
      losses: await part(job, "losses"),
    })),
  );
  const [player, curves, chart] = [await fieldPlayer(jobs, signal), curveCards(runs), h("")];
  const headings = () =>
    jobs.map((job) => [h("a", { href: `#/job/${job.id}` }, nameOf(job)), h("br"), badge(job)]);
  const table = metricsTable(
    runs.map(({ metrics }) => metrics),
    headings,
  );
  root.append(
    player.element,
    h(".columns", {}, h(".stack", {}, curves, card("Losses", chart)), card("Figures", table)),
  );
  await Promise.all([player.show(), drawLosses(chart, runs)]);
}

/** Names with each job's value in its sweep or, where they are still alike, with the start of its id. */
async function toldApart(jobs, signal) {
  const sweepIds = new Set(jobs.map(({ sweep }) => sweep).filter(Boolean));
  const sweeps = await Promise.all([...sweepIds].map((id) => get(`sweeps/${id}`, signal)));
  const values = new Map(
    sweeps.flatMap(({ pointer, rows }) =>
      rows.map(({ job, value }) => [job.id, `${pointer.split("/").at(-1)} ${JSON.stringify(value)}`]),
    ),
  );
  return jobs.map((job) => {
    const isRepeated = jobs.some((other) => other !== job && nameOf(other) === nameOf(job));
    const mark = values.get(job.id) ?? (isRepeated && job.id.slice(0, 6));
    return mark ? { ...job, name: `${nameOf(job)} (${mark})` } : job;
  });
}
