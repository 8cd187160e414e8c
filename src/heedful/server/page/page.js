// Users' text enters the page through textContent and text nodes, and never as markup.
const $ = (id) => document.getElementById(id);
const [input, mirror, output, source, target] = ["input", "mirror", "output", "source", "target"].map($);
const MOST_WARNINGS = 50;

let languages = [];
let pause = 250; // milliseconds without a keystroke
let timer, running; // the translation that is about to be asked for, and the one that has been
let sentences = []; // as shown: {source, text, start, end}
let detected;
const partners = new Map(); // each word's element, to those of the words aligned with it
const places = new Map(); // each source word's element, to its [start, end]

async function call(path, options) {
  const headers = $("key").value ? { Authorization: `Bearer ${$("key").value.trim()}` } : {};
  const reply = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
  });
  const content = await reply.json().catch((error) => {
    if (error.name === "AbortError") throw error;
  });
  if (!reply.ok || !content) throw new Error(content?.error ?? `The server answered ${reply.status}.`);
  return content;
}

const nameOf = (code) => languages.find((language) => language.code === code)?.name ?? code;

function fill(select, codes, wanted) {
  select.replaceChildren(...codes.map((code) => new Option(code === "auto" ? "Detect" : nameOf(code), code)));
  if (codes.includes(wanted)) select.value = wanted;
}

function offerTargets(wanted = target.value) {
  const from = languages.filter((language) => source.value === "auto" || language.code === source.value);
  fill(target, [...new Set(from.flatMap((language) => language.targets))], wanted);
  $("swap").disabled = !languages.some((each) => each.code === target.value && each.targets.includes(source.value));
}

function tell(status, error = "", warnings = []) {
  $("status").textContent = status;
  $("error").textContent = error;
  const lines = warnings.slice(0, MOST_WARNINGS).map((warning) => `Line ${warning.line}: ${warning.message}`);
  if (warnings.length > MOST_WARNINGS) lines.push(`${warnings.length - MOST_WARNINGS} more warnings`);
  $("warnings").replaceChildren(...lines.map((line) => Object.assign(document.createElement("li"), { textContent: line })));
}

// The words that links count, as link_spans in text/scripts.py finds them.
function linkWords(text) {
  const han = String.raw`\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\u{20000}-\u{3ffff}`;
  const kana = String.raw`\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f`;
  const unspaced = han + kana + String.raw`\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3`;
  const piece = String.raw`[เ-ไເ-ໄ]?[${unspaced}][\p{M}\u200c\u200dะาำະາຳ]*`;
  const all = (pattern, within = text) => [...within.matchAll(new RegExp(pattern, "gu"))];
  const fitsAWord = ([run]) => 0.3 * (all(piece, run).length + all(`[${han}]`, run).length) <= 5;
  const isSegmented = all(`[${unspaced}]\\s+[${unspaced}]`).length && all("\\S+").every(fitsAWord);
  return all(isSegmented ? "\\S+" : `${piece}|[^\\s${unspaced}]+`);
}

// Writes a text with an element for each word of its sentences. Gives each sentence's start and words.
function write(pane, text, pieces) {
  const content = document.createDocumentFragment();
  let done = 0;
  const found = pieces.map((piece) => {
    const start = text.indexOf(piece, done);
    const words = [...(start < 0 ? [] : linkWords(piece))].map((match) => {
      const word = Object.assign(document.createElement("span"), { textContent: match[0] });
      content.append(text.slice(done, start + match.index), word);
      done = start + match.index + match[0].length;
      if (pane === mirror) places.set(word, [start + match.index, done]);
      return word;
    });
    return { start, words };
  });
  pane.replaceChildren(content, text.slice(done) + (pane === mirror ? "\n" : ""));
  return found;
}

function forgetLinks() {
  partners.clear();
  places.clear();
  sentences = [];
  write(mirror, input.value, []);
  $("attention").hidden = true;
}

function show(reply) {
  forgetLinks();
  const read = write(mirror, input.value, reply.sentences.map((sentence) => sentence.source));
  const written = write(output, reply.translatedText, reply.sentences.map((sentence) => sentence.text));
  sentences = reply.sentences.map((sentence, n) => ({ ...sentence, start: read[n].start }));
  for (const [n, sentence] of sentences.entries()) {
    for (const [from, to] of sentence.links ?? []) {
      const pair = [read[n].words[from], written[n].words[to]];
      if (pair.every(Boolean)) pair.forEach((word, side) => partners.set(word, [...(partners.get(word) ?? []), pair[1 - side]]));
    }
  }
  detected = reply.detectedLanguage?.language;
  output.lang = target.value;
  tell(detected ? `Detected: ${nameOf(detected)}` : "", "", reply.warnings);
  offerAttention();
}

async function translate() {
  const request = (running = new AbortController());
  try {
    const body = JSON.stringify({ q: input.value, source: source.value, target: target.value, links: true });
    const blank = { translatedText: "", sentences: [], warnings: [] };
    const reply = input.value.trim() ? await call("translate", { method: "POST", body, signal: request.signal }) : blank;
    if (request.signal.aborted) return;
    show(reply);
  } catch (error) {
    if (request.signal.aborted) return;
    output.replaceChildren(); // an older text's translation must not pass for this one's
    tell("", error.message);
  }
  output.ariaBusy = "false";
}

function translateSoon() {
  running?.abort(); // which frees its rows on the server
  clearTimeout(timer);
  forgetLinks();
  output.ariaBusy = "true";
  timer = setTimeout(translate, pause);
}

function light(word) {
  document.querySelectorAll(".lit").forEach((each) => each.classList.remove("lit"));
  if (partners.has(word)) [word, ...partners.get(word)].forEach((each) => each.classList.add("lit"));
}

// The attention view shows one sentence: the one with the caret in it.
function attentionFields() {
  const sentence = sentences.findLast((each) => each.start >= 0 && each.start <= input.selectionStart) ?? sentences[0];
  return { q: sentence.source, translation: sentence.text, source: detected ?? source.value, target: target.value };
}

function offerAttention() {
  $("attention").hidden = !sentences.length;
  if (sentences.length) $("attention").href = `inspect?${new URLSearchParams(attentionFields())}`;
}

// Posted, so that neither the text nor the key enters the browser's history or a proxy's log.
function openAttention(event) {
  event.preventDefault();
  const form = Object.assign(document.createElement("form"), { method: "post", action: "inspect", target: "_blank" });
  for (const [name, value] of Object.entries({ ...attentionFields(), api_key: $("key").value.trim() })) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.append(form);
  form.submit();
  form.remove();
}

async function translateFile(file) {
  const body = new FormData();
  body.append("file", file);
  body.append("source", source.value);
  body.append("target", target.value);
  $("download").hidden = true;
  tell(`Translating ${file.name}…`);
  try {
    const reply = await call("translate_file", { method: "POST", body });
    const href = `download_file/${reply.translatedFileUrl.split("/").pop()}`;
    Object.assign($("download"), { href, textContent: `Download ${file.name} in ${nameOf(body.get("target"))}`, hidden: false });
    tell("The file is ready.", "", reply.warnings);
    $("download").focus();
  } catch (error) {
    tell("", error.message);
  }
}

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

input.addEventListener("input", translateSoon);
$("key").addEventListener("input", translateSoon);
for (const select of [source, target]) select.addEventListener("change", () => (offerTargets(), translateSoon()));
$("swap").addEventListener("click", () => {
  const from = source.value;
  source.value = target.value;
  offerTargets(from);
  input.value = output.textContent || input.value;
  translateSoon();
});
for (const kind of ["pointermove", "pointerdown"]) {
  document.addEventListener(kind, (event) => light(document.elementsFromPoint(event.x, event.y).find((each) => partners.has(each))));
}
for (const kind of ["keyup", "click"]) {
  input.addEventListener(kind, () => {
    const caret = input.selectionStart;
    light([...places].find(([, [start, end]]) => start <= caret && caret <= end)?.[0]);
    offerAttention();
  });
}
$("attention").addEventListener("click", openAttention);
$("copy").addEventListener("click", () => {
  getSelection().selectAllChildren(output);
  navigator.clipboard ? navigator.clipboard.writeText(output.textContent).catch(() => {}) : document.execCommand("copy");
});
$("choose").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", ({ target: chooser }) => {
  if (chooser.files.length) translateFile(chooser.files[0]);
  chooser.value = "";
});
document.addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (event.dataTransfer.files.length > 1) tell("", "Drop one file at a time.");
  else translateFile(event.dataTransfer.files[0]);
});

try {
  const settings = await call("frontend/settings");
  languages = await call("languages");
  pause = settings.frontendTimeout;
  $("key-field").hidden = !settings.keyRequired;
  $("file").accept = settings.supportedFilesFormat.join();
  fill(source, [...languages.filter((language) => language.targets.length).map((language) => language.code), "auto"]);
  offerTargets();
  if (input.value) translateSoon(); // with no text it would only wipe what was said of a file
} catch (error) {
  tell("", error.message);
}
