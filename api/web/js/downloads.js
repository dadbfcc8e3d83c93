// Saving a job's fields in any format, and its other files.

import { download, jobPath } from "./api.js";
import { button, card, errorBox, field, h, select } from "./dom.js";

const FILES = { "metrics.json": "Metrics", "losses.csv": "Losses", "model.safetensors": "Model" };
const FINER = [1, 2, 4, 8];

export function downloadCard(job, { grid, menu, time }) {
  const errors = errorBox();
  const which = select([
    ["shown", "The field shown"],
    ["all", "All fields"],
  ]);
  const format = select(Object.entries(grid.format_labels));
  const when = select([
    ["all", "All times"],
    ["shown", "The time shown"],
  ]);
  const finer = (count, factor) => (count - 1) * factor + 1;
  const density = select(
    FINER.map((factor) => [factor, `${finer(grid.nx, factor)} × ${finer(grid.ny, factor)}`]),
  );

  function fields() {
    const query = new URLSearchParams({ format: format.value });
    const oneTime = when.value === "shown" || format.value === "png";
    if (oneTime && time() !== undefined) query.set("t", time());
    if (density.value > 1) for (const axis of ["nx", "ny"]) query.set(axis, finer(grid[axis], density.value));
    return download(jobPath(job.id, `/fields${which.value === "all" ? "" : `/${menu.value}`}?${query}`));
  }

  const choices = [
    field("Fields", which),
    field("Format", format),
    grid.t && field("Times", when),
    field("Grid", density),
  ];
  const files = Object.entries(FILES).map(([name, label]) =>
    button(
      label,
      errors.guard(() => download(jobPath(job.id, `/files/${name}`))),
    ),
  );
  return card(
    "Download",
    h(".row", {}, choices),
    h(".row", {}, button("Download", errors.guard(fields), ".primary"), h(".grow"), files),
    errors.element,
  );
}
