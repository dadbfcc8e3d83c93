// A new flow. The spec's text is the one source of truth: the controls read it and rewrite it.

import { get, jobPath, post } from "./api.js";
import { caseControls } from "./cases.js";
import { button, card, errorBox, field, fill, h } from "./dom.js";
import { drawDomain } from "./domain.js";
import { dataControls } from "./upload.js";

const FIRST = { problem: { case: "cavity", reynolds: 100 }, training: { max_seconds: 60 } };
const DRAFT = "attn-pinn-draft";
const CHECK_DELAY = 200;

/** JSON with each innermost list or short object on one line. */
const pretty = (spec) =>
  JSON.stringify(spec, null, 2).replace(/[[{]\n[^[\]{}]*\n *[\]}]/g, (inner) => {
    const line = inner.replace(/,\n */g, ", ").replace(/\n */g, "");
    return line.length < 60 ? line : inner;
  });

export async function editorView(root, [from], signal) {
  const cases = (await get("cases", signal)).items;
  const text = h("textarea", { rows: 12, spellcheck: false, ariaLabel: "Spec" });
  text.value = from
    ? pretty(await get(jobPath(from, "/spec"), signal))
    : (sessionStorage.getItem(DRAFT) ?? pretty(FIRST));
  const [errors, domain] = [errorBox(), h("")];
  let timer;

  const read = () => {
    try {
      return JSON.parse(text.value);
    } catch (error) {
      throw new Error(`The spec is not valid JSON: ${error.message}`);
    }
  };
  const edit = (change) => {
    try {
      const spec = read();
      change(spec);
      text.value = pretty(spec);
      changed();
    } catch (error) {
      errors.show(error);
    }
  };
  const longForm = async () => (await post("specs/drawing", text.value)).problem;
  const controls = caseControls(cases, edit);

  async function check() {
    const asked = text.value;
    sessionStorage.setItem(DRAFT, asked);
    controls.show(read());
    const drawing = await post("specs/drawing", asked);
    if (asked === text.value) drawDomain(domain, drawing);
    await post("specs/validate", asked);
  }
  function changed() {
    clearTimeout(timer);
    timer = setTimeout(errors.guard(check), CHECK_DELAY);
  }
  text.oninput = changed;

  const solve = async () => {
    if (!controls.valid()) return;
    const spec = read();
    const named = spec?.name === undefined && spec?.problem?.case;
    const body = named ? JSON.stringify({ name: controls.nameFor(spec.problem), ...spec }) : text.value;
    location.hash = `#/job/${(await post("jobs", body)).id}`;
  };
  const expand = async () => {
    const problem = await longForm();
    edit((spec) => (spec.problem = problem));
  };

  const specHeading = h(
    ".row",
    {},
    h("h2.grow", {}, "Spec"),
    button("Write it out in full", errors.guard(expand)),
  );
  fill(
    root,
    h("h1", {}, "New flow"),
    h(
      ".columns",
      {},
      h(
        ".stack",
        {},
        card(
          "Start from a case",
          controls.element,
          errors.element,
          h(".row", {}, button("Solve", errors.guard(solve), ".primary")),
        ),
        card(null, specHeading, text),
      ),
      h(".stack", {}, card("Domain", domain), dataControls(longForm, edit), sweepControls(read, controls)),
    ),
  );
  await errors.guard(check)();
}

function sweepControls(read, controls) {
  const errors = errorBox();
  const place = h("input", { value: "problem.reynolds" });
  const values = h("input", { placeholder: "100, 400, 1000" });
  const start = async () => {
    const items = values.value.split(/[;,]\s+|\s+/).filter(Boolean);
    if (!items.length || items.some((item) => item.includes(","))) {
      throw new Error("Give the values with a space after each comma, and with decimal points: 0.5, 1, 2");
    }
    const spec = read();
    const sweep = {
      spec: { name: controls.nameFor({ case: spec.problem?.case }), ...spec },
      pointer: place.value.startsWith("/") ? place.value : `/${place.value.replaceAll(".", "/")}`,
      values: items.map((item) => (Number.isFinite(Number(item)) ? Number(item) : item)),
    };
    location.hash = `#/sweep/${(await post("sweeps", JSON.stringify(sweep))).id}`;
  };
  const inputs = h(
    ".row.low",
    {},
    field("Place in the spec", place),
    field("Values", values),
    button("Run the sweep", errors.guard(start)),
  );
  return h(
    "details.card",
    {},
    h("summary", {}, "Sweep over several values"),
    h(".stack", {}, inputs, errors.element),
  );
}
