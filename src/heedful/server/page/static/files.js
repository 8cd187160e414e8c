// The Files view: a row for each file, which depends on no other.
import { settings } from "./api.js";
import { translateFile } from "./documents.js";
import { $, counted, megabytes, setProgress, stamp } from "./dom.js";
import { glossaries } from "./glossaries.js";
import { languages } from "./languages.js";
import { listWarnings, notify } from "./notices.js";

const AT_ONCE = 4; // for one key, the server works on two documents and two recordings
const MOST_FILES = 200;
const rows = new Set();

function describe({ status, progress, seconds_remaining: seconds }) {
  if (status !== "translating") return status === "sending" ? "Sending…" : "Reading…";
  const left = seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  return `Translating… ${Math.floor(100 * progress)}%${seconds > 2 ? `, about ${left} left` : ""}`;
}

class Row {
  element = stamp("file");
  stage = "waiting"; // and then "working", and "done" or "failed"

  constructor(file) {
    this.file = file;
    const formats = settings.outputFormats[file.name.match(/(\.[^.]+)(\.gz)?$/i)?.[1].toLowerCase()] ?? [];
    this.part("name").textContent = file.name;
    this.part("format").append(...formats.map((each) => new Option(`as ${each}`, each)));
    this.part("format").hidden = formats.length < 2;
    this.part("format").onchange = this.part("again").onclick = () => this.ask();
    this.part("remove").ariaLabel = `Remove ${file.name}`;
    this.part("remove").onclick = () => this.remove();
    this.element.querySelector("progress").ariaLabel = file.name;
  }

  part(name) {
    return this.element.querySelector(`.${name}`);
  }

  show(stage, state, share) {
    this.stage = stage;
    this.part("state").textContent = state;
    this.part("state").classList.toggle("error", stage === "failed");
    this.part("download").hidden = stage !== "done";
    const bar = this.element.querySelector("progress");
    bar.hidden = stage !== "working";
    setProgress(bar, share);
    this.offerAgain();
    $("all-files").hidden = [...rows].filter((row) => row.stage === "done").length < 2;
  }

  offerAgain() {
    const { source, target, revision } = this.order;
    const again = this.part("again");
    const isOutdated = target !== languages.target || source !== languages.source || revision !== glossaries.revision;
    if (target !== languages.target) again.textContent = `Translate into ${languages.nameOf(languages.target)}`;
    else again.textContent = this.stage === "failed" ? "Try again" : "Translate again";
    const isOffered = isOutdated || this.stage === "failed";
    if (!isOffered && document.activeElement === again) this.part("remove").focus();
    again.hidden = !isOffered;
  }

  drop() {
    this.request?.abort();
    URL.revokeObjectURL(this.part("download").href);
  }

  ask() {
    this.drop();
    this.order = { source: languages.source, target: languages.target, format: this.part("format").value, revision: glossaries.revision };
    listWarnings(this.part("warnings"), []);
    this.show("waiting", "Waiting…");
    advance();
  }

  async start() {
    const { signal } = (this.request = new AbortController());
    const report = (state) => signal.aborted || this.show("working", describe(state), state.progress);
    report({ status: "sending" });
    try {
      const result = await translateFile(this.file, this.order, report, signal);
      signal.throwIfAborted();
      const [from, to] = [result.detected_source_language.toLowerCase(), this.order.target].map((code) => languages.nameOf(code));
      if (from === to) throw new Error(`It seems to be in ${to} already. Choose another language for it, or name the one that it is in.`);
      Object.assign(this.part("download"), { href: URL.createObjectURL(result.content), download: result.filename, ariaLabel: `Download ${result.filename}` });
      listWarnings(this.part("warnings"), result.warnings);
      this.part("warnings").open = result.warnings.some(({ kind }) => kind === "nothing");
      const strange = result.warnings.filter(({ kind }) => kind === "wrong_language");
      const doubt = strange.length ? ` · in ${counted(strange.length, "place")} ${strange[0].message}` : "";
      this.show("done", `${from} to ${to} · ${result.filename}${doubt}`);
    } catch (error) {
      if (!signal.aborted) this.show("failed", error.message.replace(/Convert it to one of .*/, "Save it as one of the kinds that are listed above."));
    }
    advance();
  }

  remove() {
    this.drop();
    rows.delete(this);
    ((this.element.nextSibling ?? this.element.previousSibling)?.querySelector(".remove") ?? $("choose")).focus();
    this.element.remove();
    this.show("waiting", "");
    advance();
  }
}

const inStage = (stage) => [...rows].filter((row) => row.stage === stage);

function advance() {
  inStage("waiting").slice(0, Math.max(0, AT_ONCE - inStage("working").length)).forEach((row) => row.start());
}

export function addFiles(files) {
  if (!languages.target) return;
  if (rows.size + files.length > MOST_FILES) return notify(`The page takes ${MOST_FILES} files at a time. Choose fewer, or remove some.`, {}, true);
  notify();
  for (const file of files) {
    const row = new Row(file);
    rows.add(row);
    $("files").append(row.element);
    row.ask();
  }
}

export function describeFormats() {
  const formats = settings.supportedFilesFormat;
  $("file-limits").textContent = `${formats.length} kinds of file, of up to ${megabytes(settings.fileSizeLimit)} each`;
  $("formats").textContent = formats.toSorted().join(" ");
}

$("choose").addEventListener("click", () => $("chooser").click());
$("chooser").addEventListener("change", ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
});
$("download-all").addEventListener("click", () => {
  const BETWEEN = 150; // milliseconds. A browser drops downloads that come faster
  inStage("done").forEach((row, place) => setTimeout(() => row.part("download").click(), place * BETWEEN));
});
for (const each of [languages, glossaries]) each.addEventListener("show", () => rows.forEach((row) => row.offerAgain()));
addEventListener("beforeunload", (event) => inStage("working").length && event.preventDefault());
