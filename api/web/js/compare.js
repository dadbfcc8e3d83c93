// Jobs side by side.

import { get, jobPath } from "./api.js";
import { curveCards, drawLosses } from "./curves.js";
import { card, fill, h } from "./dom.js";
import { metricsTable } from "./metrics.js";
import { fieldPlayer } from "./player.js";
import { badge, nameOf } from "./status.js";

export async function compareView(root, ids, signal) {
  const asked = await Promise.all(ids.map((id) => get(jobPath(id), signal)));
  const isRepeated = (job) => asked.filter(({ name }) => name === job.name).length > 1;
  const named = asked.map((job) =>
    job.name && isRepeated(job) ? { ...job, name: `${job.name} (${job.id.slice(0, 6)})` } : job,
  );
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
    h(".columns", {}, h(".stack", {}, curves.cards, card("Losses", chart)), card("Figures", table)),
  );
  await Promise.all([player.show(), curves.draw(), drawLosses(chart, runs)]);
}
