// Upload measurements or another solver's fields, and give them a role in the spec.

import { post } from "./api.js";
import { button, errorBox, field, fill, h, select } from "./dom.js";

const SIDES = ["left", "right", "bottom", "top"];
const ROLES = [
  ["observations", "observations"],
  ["initial", "the start"],
  ["reference", "the reference"],
  ...SIDES.map((side) => [side, `the ${side} side's velocity`]),
];

export function dataControls(longForm, edit) {
  const errors = errorBox();
  const files = h("input", { type: "file", multiple: true });
  const mapping = h("textarea", {
    rows: 2,
    spellcheck: false,
    placeholder: '{"units": {"length": "mm"}, "time_step": 0.01}',
  });
  const understood = h(".stack");

  async function upload() {
    if (!files.files.length) throw new Error("Choose a file first, or several for a series in time.");
    const form = new FormData();
    const inOrder = [...files.files].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    for (const file of inOrder) form.append("file", file);
    if (mapping.value.trim()) form.append("mapping", mapping.value);
    const { id, summary } = await post("datasets", form);
    const role = select(ROLES);
    const use = async () => {
      const problem = await longForm();
      if (SIDES.includes(role.value)) problem.boundaries[role.value] = { type: "velocity", dataset: id };
      else problem[role.value] = { dataset: id };
      edit((spec) => (spec.problem = problem));
    };
    fill(
      understood,
      h("strong", {}, "What was understood"),
      h("pre", {}, JSON.stringify(summary, null, 2)),
      h(
        ".row",
        {},
        button("Fit a flow to these data", () => edit((spec) => (spec.problem = fitTo(id, summary.ranges)))),
      ),
      h(".row.low", {}, field("Or use them in this spec as", role), button("Use", errors.guard(use))),
    );
  }

  const inputs = [
    field("Data files", files),
    field("Mapping: what the files do not say (optional)", mapping),
  ];
  const actions = h(".row", {}, button("Upload", errors.guard(upload)));
  return h(
    "details.card",
    {},
    h("summary", {}, "Use your own data"),
    h(".stack", {}, inputs, actions, errors.element, understood),
  );
}

/** A window with open sides round the data. The viscosity is to be found, starting from Re 100. */
function fitTo(dataset, { x, y, t, u, v }) {
  const speed = Math.max(...[...u, ...v].map(Math.abs));
  const guess = Number(((speed * Math.min(x[1] - x[0], y[1] - y[0])) / 100).toPrecision(1));
  return {
    domain: { x, y, t: t?.[1] > t?.[0] ? t : undefined },
    fluid: { kinematic_viscosity: { guess }, density: 1 },
    boundaries: Object.fromEntries(SIDES.map((side) => [side, { type: "open" }])),
    observations: { dataset },
  };
}
