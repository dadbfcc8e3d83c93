// The address after # chooses the view. Each view fills an element, and stops when its signal is aborted.

import { compareView } from "./compare.js";
import { errorBox, fill, h } from "./dom.js";
import { editorView } from "./editor.js";
import { jobView } from "./job.js";
import { askForKey, onNewKey } from "./key.js";
import { release } from "./plot.js";
import { refreshJobs, startSidebar } from "./sidebar.js";
import { sweepView } from "./sweep.js";

const VIEWS = { new: editorView, job: jobView, compare: compareView, sweep: sweepView };
const main = document.getElementById("view");
let leaving = new AbortController();

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [name, ...ids] = location.hash.split("/").slice(1);
  const [root, errors] = [h(".stack"), errorBox()];
  release(main);
  fill(main, errors.element, root).scrollTo(0, 0);
  refreshJobs();
  try {
    await (Object.hasOwn(VIEWS, name) ? VIEWS[name] : editorView)(root, ids, signal);
  } catch (error) {
    errors.show(error);
    if (error.status === 401) askForKey();
  }
}

addEventListener("hashchange", show);
onNewKey(show);
startSidebar(document.getElementById("sidebar"));
show();
