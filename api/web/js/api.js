// Calls to the service. A refusal becomes an Error with `status` and `faults`.

import { h, pause } from "./dom.js";
import { storedKey } from "./key.js";

export const hasEnded = (job) => !["queued", "running"].includes(job.status);

export const jobPath = (id, rest = "") => `jobs/${encodeURIComponent(id)}${rest}`;

async function request(path, { headers = {}, ...options } = {}) {
  if (storedKey()) headers.Authorization = `Bearer ${storedKey()}`;
  if (typeof options.body === "string") headers["Content-Type"] = "application/json";
  const response = await fetch(`v1/${path}`, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  const message =
    response.status === 401 ? "This server needs a valid key. Enter it under Key, above." : problem.detail;
  throw Object.assign(new Error(message), { status: response.status, faults: problem.errors });
}

export const get = async (path, signal) => (await request(path, { signal })).json();

export const post = async (path, body) => (await request(path, { method: "POST", body })).json();

export const remove = (path) => request(path, { method: "DELETE" });

export function save(blob, name) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function download(path) {
  const response = await request(path);
  save(await response.blob(), response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1]);
}

/** Pass on a job's events until it ends, resuming after a break. EventSource could not send the key. */
export async function follow(id, onEvent, signal) {
  let last = "0";
  while (!signal.aborted) {
    try {
      const response = await request(jobPath(id, "/events"), { headers: { "Last-Event-ID": last }, signal });
      for await (const event of serverEvents(response.body)) {
        last = event.id;
        onEvent(event.event, JSON.parse(event.data));
      }
      if (hasEnded(await get(jobPath(id), signal))) return;
    } catch (error) {
      if (error.status < 500) throw error;
    }
    await pause(1000);
  }
}

async function* serverEvents(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const blocks = (rest + piece.value).split("\n\n");
    rest = blocks.pop();
    const events = blocks.map((block) =>
      Object.fromEntries([...block.matchAll(/^(\w+): ?(.*)$/gm)].map((m) => m.slice(1))),
    );
    yield* events.filter((event) => event.data);
  }
}
