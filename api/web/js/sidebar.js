// The list of jobs, kept up to date, in which jobs are ticked for comparison.

import { get, hasEnded } from "./api.js";
import { button, fill, h, pause } from "./dom.js";
import { badge, nameOf } from "./status.js";

const PAGE = 30;
const MOST = 1000;
const list = h("ul.jobs");
const hint = h("p.muted");
const compare = button("Compare", () => (location.hash = `#/compare/${[...ticked].join("/")}`));
const more = button("Show older jobs", () => refreshJobs((limit = Math.min(limit + 5 * PAGE, MOST))));
const ticked = new Set();
let entries = new Map();
let limit = PAGE;
let busy = false;

export async function startSidebar(root) {
  compare.title = "Tick two or more jobs to see them side by side";
  const heading = h(".row", {}, h("h2.grow", {}, "Jobs"), compare);
  compare.disabled = more.hidden = true;
  fill(root, h("a.button.primary", { href: "#/new" }, "New flow"), heading, hint, list, more);
  for (let second = 1; ; second++) {
    await pause(1000);
    if (!document.hidden && (busy || second % 4 === 0)) await refreshJobs();
  }
}

export async function refreshJobs() {
  const page = await get(`jobs?limit=${limit}`).catch((error) => ({ items: [], error }));
  fill(hint, page.error?.message ?? (page.items.length ? "" : "Jobs appear here once you solve a flow."));
  busy = !page.items.every(hasEnded);
  more.hidden = !page.next_cursor || limit === MOST;
  entries = new Map(page.items.map((job) => [job.id, entries.get(job.id) ?? entry(job)]));
  page.items.forEach((job) => entries.get(job.id).update(job));
  for (const id of ticked) if (!entries.has(id)) ticked.delete(id);
  compare.disabled = ticked.size < 2;
  // Entries stay in place when they can, so that a click or the focus is not lost to a refresh.
  const items = [...entries.values()].map(({ item }) => item);
  if (items.length !== list.children.length || items.some((item, index) => item !== list.children[index]))
    fill(list, items);
}

function entry({ id, ...first }) {
  const name = nameOf({ id, ...first });
  const tick = h("input", { type: "checkbox", ariaLabel: `Compare ${name}` });
  tick.onchange = () => {
    ticked[tick.checked ? "add" : "delete"](id);
    compare.disabled = ticked.size < 2;
  };
  const [state, bar] = [h("span"), h("progress")];
  const created = new Date(first.created_at);
  const isToday = created.toDateString() === new Date().toDateString();
  const when = created.toLocaleString([], isToday ? { timeStyle: "short" } : { dateStyle: "short" });
  const details = h("span.row", {}, state, h("small.muted", {}, when));
  const item = h(
    "li",
    {},
    tick,
    h("a", { href: `#/job/${id}`, title: name }, h("span.name", {}, name), details, bar),
  );
  const update = (job) => {
    if (state.textContent !== badge(job).textContent) fill(state, badge(job));
    Object.assign(bar, { hidden: job.status !== "running", value: job.progress.fraction });
    item.classList.toggle("current", location.hash.includes(id));
  };
  return { item, update };
}
