// The single-valued metrics of one run or several, as a table.

import { figure, h, row, words } from "./dom.js";

const GROUPS = {
  errors: "Relative errors against the reference",
  forces: "Forces",
  inferred: "Inferred",
  probes: "Probes",
  residuals: "Residuals on fresh points",
  cost: "Cost",
};

/** The leaves of nested objects that are not lists, by their paths. */
const leaves = (node, path = []) =>
  Object.entries(node ?? {}).flatMap(([key, value]) => {
    if (value === null || Array.isArray(value)) return [];
    return typeof value === "object" ? leaves(value, [...path, key]) : [[[...path, key].join(" · "), value]];
  });

function rows(runs, group) {
  const values = runs.map((metrics) => new Map(leaves(metrics[group])));
  const shown = (key, value) =>
    key.endsWith("_bytes") && value ? `${Math.round(value / 2 ** 20)} MiB` : figure(value);
  const keys = new Set(values.flatMap((found) => [...found.keys()]));
  return [...keys].map((key) =>
    row("td", [
      key.replace(/_bytes$/, "").replaceAll("_", " "),
      ...values.map((found) => shown(key, found.get(key))),
    ]),
  );
}

/** `headings()` makes the elements that stand over the runs' columns. */
export function metricsTable(runs, headings) {
  const table = (groups) => {
    const sections = groups.map((group) => [group, rows(runs, group)]).filter(([, found]) => found.length);
    const title = (group) =>
      h("tr.group", {}, h("th", { colSpan: runs.length + 1 }, GROUPS[group] ?? words(group)));
    return h(
      ".scrolls",
      {},
      h(
        "table",
        {},
        headings && row("th", ["", ...headings()]),
        sections.map(([group, found]) => [title(group), found]),
      ),
    );
  };
  const others = Object.keys(runs[0]).filter(
    (key) => !(key in GROUPS) && runs[0][key]?.constructor === Object,
  );
  return [table(Object.keys(GROUPS)), h("details", {}, h("summary", {}, "Settings and more"), table(others))];
}
