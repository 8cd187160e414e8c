// What needs saying: a hint or an error, warnings, and a model's download. None of them takes the focus.
import { call, pause } from "./api.js";
import { $, counted, make, megabytes, setProgress } from "./dom.js";
import { base, languages } from "./languages.js";

export const MOST_WARNINGS = 200;
const ASK_EVERY = 400; // milliseconds

// `actions` has a function for each button's label. With no message, the notice goes.
export function notify(message = "", actions = {}, isError = false) {
  const notice = $("notice");
  if (notice.contains(document.activeElement)) ($("input").checkVisibility() ? $("input") : $("choose")).focus({ preventScroll: true });
  notice.hidden = !message;
  notice.classList.toggle("error", isError);
  notice.querySelector("p").textContent = message;
  const buttons = Object.entries(actions).map(([textContent, onclick]) => make("button", { textContent, onclick }));
  notice.querySelector(".actions").replaceChildren(...buttons);
}

export const reportError = (error, retry) => notify(error.message, { "Try again": retry }, true);

export function listWarnings(details, warnings) {
  const lines = warnings.slice(0, MOST_WARNINGS).map(({ place, message }) => (place ? `${place[0].toUpperCase()}${place.slice(1)}: ${message}` : message));
  if (warnings.length > MOST_WARNINGS) lines.push(`and ${counted(warnings.length - MOST_WARNINGS, "more warning")}`);
  details.hidden = !warnings.length;
  details.querySelector("summary").textContent = counted(warnings.length, "warning");
  details.querySelector("ul").replaceChildren(...lines.map((textContent) => make("li", { textContent })));
}

const waiting = new Set(); // the pairs of languages that work is waiting for
let isWatching = false;

// While `work` lasts, shows any download that it may be waiting for.
export async function showingDownloads(pair, work) {
  waiting.add(pair);
  if (!isWatching) watch();
  try {
    return await work;
  } finally {
    waiting.delete(pair);
    if (!waiting.size) $("fetching").hidden = true;
  }
}

// A model leads from or to English, and a file's language may not be known yet.
function serves(model, { source, target }) {
  if (model.source === "en") return base(model.target) === base(target);
  return source === "auto" || base(model.source) === base(source);
}

async function watch() {
  isWatching = true;
  for (await pause(ASK_EVERY); waiting.size; await pause(ASK_EVERY)) {
    const all = await call("page/downloads").catch(() => []); // the work itself reports what is wrong
    const model = all.find((each) => [...waiting].some((pair) => serves(each, pair)));
    $("fetching").hidden = !model;
    if (!model) continue;
    const pair = `${languages.nameOf(model.source)} to ${languages.nameOf(model.target)}`;
    $("fetching").querySelector("p").textContent = `Downloading the model for ${pair} (${megabytes(model.size)}). This happens once.`;
    setProgress($("fetching").querySelector("progress"), model.done / model.size);
  }
  isWatching = false;
}
