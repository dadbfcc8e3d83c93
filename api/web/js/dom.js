// Building elements. Strings always become text, never markup.

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const card = (title, ...children) =>
  h("section.card.stack", {}, title && h("h2", {}, title), children);

export const field = (label, control) =>
  h("label.field", {}, label, Object.assign(control, { ariaLabel: label }));

export const button = (label, onclick, selector = "") =>
  h(`button${selector}`, { type: "button", onclick }, label);

/** A menu of [value, label] pairs. */
export const select = (choices, properties = {}) =>
  Object.assign(
    h(
      "select",
      {},
      choices.map(([value, label]) => h("option", { value }, label)),
    ),
    properties,
  );

export const row = (tag, cells) =>
  h(
    "tr",
    {},
    cells.map((cell) => h(tag, {}, cell)),
  );

export const words = (name) => name.replaceAll("_", " ").replace(/^.(?=\w)/, (first) => first.toUpperCase());

export function figure(value) {
  if (typeof value !== "number") return value == null ? "–" : String(value);
  if (Number.isSafeInteger(value)) return String(value);
  const size = Math.abs(value);
  return size < 1e-2 || size >= 1e6 ? value.toExponential(2) : String(Number(value.toPrecision(5)));
}

/** A place for errors. `guard` wraps an action so that its failure shows here, and its button rests meanwhile. */
export function errorBox() {
  const element = h(".notice.bad", { role: "alert" });
  const show = (error) => {
    if (error.name === "AbortError") return;
    const faults = error.faults?.filter((fault) => fault.pointer) ?? [];
    const lines = faults.map((fault) => h("p", {}, h("code", {}, fault.pointer), " ", fault.detail));
    fill(element, lines.length ? lines : error.message);
  };
  const guard = (action) => async (event) => {
    const source = event?.currentTarget instanceof HTMLButtonElement ? event.currentTarget : {};
    source.disabled = true;
    try {
      await action();
      fill(element);
    } catch (error) {
      show(error);
    }
    source.disabled = false;
  };
  return { element, show, guard };
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
