// The Text view. A text goes to the server some paragraphs at a time, and only those that changed go again.
import { offerAlternatives } from "./alternatives.js";
import { call, settings } from "./api.js";
import { $, counted, setProgress } from "./dom.js";
import { glossaries } from "./glossaries.js";
import { languages } from "./languages.js";
import { listWarnings, notify, reportError, showingDownloads } from "./notices.js";
import { chosen, drawParagraph, drawSource, forgetLinks } from "./output.js";

const [input, output, view] = ["input", "output", "text-view"].map($);
const LONG = 300; // characters, from which the type is smaller
const FIRST_BATCH = 1500, LARGEST_BATCH = 12_000; // characters. The first is small, so that there is soon something to read
const PATIENCE = 300; // milliseconds of work before it is shown

let timer, request;
let known = new Map(); // the last translation's paragraphs, by their source
let knownFor = ""; // what they were asked with
let insisted = ""; // the languages of a hint that the reader has overruled

const isCurrent = () => !$("copy").disabled;

function markStale() {
  request?.abort(); // which frees its rows on the server
  clearTimeout(timer);
  offerAlternatives(null);
  forgetLinks();
  output.classList.add("stale");
  $("copy").disabled = true;
  const size = [...input.value].length;
  $("count").textContent = size ? counted(size, "character") : "";
  $("clear").hidden = !size;
  view.classList.toggle("long", size > LONG);
}

function showWork(share) {
  setProgress($("progress"), share);
  $("progress").hidden = false;
  $("status").textContent = share ? `Translating… ${Math.floor(100 * share)}%` : "Translating…";
}

function clearOutput() {
  output.replaceChildren();
  listWarnings($("warnings"), []);
}

function markLanguages() {
  for (const element of [input, $("mirror")]) languages.mark(element, input.value ? languages.from : null);
}

// Says so if the text seems to be in another language. Gives whether to translate it all the same.
function heed({ language, seems }) {
  const hint = `${seems?.code} ${language}`;
  if (!seems || hint === insisted) {
    notify();
    return true;
  }
  const isServed = languages.sources.includes(seems.code);
  const actions = isServed ? { [`Translate from ${seems.name}`]: () => languages.chooseSource(seems.code) } : {};
  if (seems.isClear) {
    actions["Translate anyway"] = () => {
      insisted = hint;
      translate();
    };
  }
  const but = isServed ? `not ${languages.nameOf(language)}` : "which this server does not translate from";
  notify(`This looks like ${seems.name}, ${but}.`, actions);
  return !seems.isClear;
}

// The next paragraphs that are not known yet.
function batchFrom(paragraphs, first) {
  const room = Math.min(LARGEST_BATCH, FIRST_BATCH + paragraphs[first].start);
  const batch = new Set();
  for (let place = first, size = 0; place < paragraphs.length && size < room && batch.size < settings.mostTexts; place++) {
    const { source } = paragraphs[place];
    if (known.has(source)) continue;
    batch.add(source);
    size += source.length;
  }
  return [...batch];
}

function placed(paragraphs) {
  const breaksIn = (text) => text.split("\n").length - 1;
  let start = 0, line = 1;
  return paragraphs.map(({ gap, source }) => {
    const own = { gap, source, start: start + gap.length, line: line + breaksIn(gap) };
    [start, line] = [own.start + source.length, own.line + breaksIn(source)];
    return own;
  });
}

async function translateSurveyed(survey, signal) {
  const pair = { source: survey.language, target: languages.target };
  const fields = { source_lang: pair.source, target_lang: pair.target, glossary_id: await glossaries.idFor(pair) };
  signal.throwIfAborted();
  const asked = JSON.stringify([fields, glossaries.revision]);
  if (asked !== knownFor) {
    [known, knownFor] = [new Map(), asked];
    chosen.clear();
  }
  const paragraphs = placed(survey.paragraphs);
  const begin = () => {
    clearOutput();
    languages.mark(output, pair.target);
  };
  if (!paragraphs.length) begin();
  for (const [place, paragraph] of paragraphs.entries()) {
    if (!known.has(paragraph.source)) {
      if (paragraph.start >= FIRST_BATCH && !$("progress").hidden) showWork(paragraph.start / input.value.length);
      const text = batchFrom(paragraphs, place);
      const results = await showingDownloads(pair, call("page/translate", { json: { ...fields, text }, signal }));
      text.forEach((source, n) => known.set(source, results[n]));
    }
    if (!place) begin();
    drawParagraph(paragraph, known.get(paragraph.source));
  }
  output.append(survey.rest);
  known = new Map(paragraphs.map(({ source }) => [source, known.get(source)]));
  drawSource();
  listWarnings($("warnings"), paragraphs.flatMap(({ source, line }) => known.get(source).warnings.map((each) => ({ ...each, place: `line ${line}` }))));
  offerAlternatives(fields);
  output.classList.remove("stale");
  $("copy").disabled = false;
}

function advice() {
  if (!isCurrent() || !output.querySelector(".sentence")) return "";
  const { wanted, from } = languages;
  const turned = wanted === from ? `The text is in ${languages.nameOf(from)} already. ` : "";
  const doubts = output.querySelector(".doubtful") ? " The model is unsure of dotted words." : "";
  return `${turned}Choose a sentence for alternatives.${doubts}`;
}

export async function translate() {
  markStale();
  if (view.hidden || !languages.target) return;
  const { signal } = (request = new AbortController());
  const slow = setTimeout(() => signal.aborted || showWork(), PATIENCE);
  output.ariaBusy = "true";
  try {
    const json = { q: input.value, source: languages.source, familiar: languages.familiar };
    const survey = input.value.trim() ? await call("page/survey", { json, signal }) : null;
    const isWithheld = survey?.seems?.isClear && insisted !== `${survey.seems.code} ${survey.language}`;
    languages.detect(survey && languages.source === "auto" && !isWithheld ? survey.language : null);
    markLanguages();
    if (heed(survey ?? {}) && survey) await translateSurveyed(survey, signal);
    else clearOutput();
  } catch (error) {
    if (signal.aborted) return;
    clearOutput(); // an older text's translation must not pass for this one's
    reportError(error, translate);
  } finally {
    clearTimeout(slow);
  }
  [output.ariaBusy, $("progress").hidden, $("status").textContent] = ["false", true, advice()];
}

// Undo brings the old text back, which it would not after an assignment.
function replaceText(text) {
  const focused = document.activeElement;
  input.focus({ preventScroll: true });
  input.select();
  if (text.length > LARGEST_BATCH || !document.execCommand(text ? "insertText" : "delete", false, text)) input.value = text;
  if (text) focused.focus({ preventScroll: true });
}

export function swap() {
  const { from, target } = languages;
  if (isCurrent() && !view.hidden) replaceText(output.textContent);
  languages.choose(target, from);
}

async function copy() {
  const label = $("copy").querySelector("span");
  try {
    await navigator.clipboard.writeText(output.textContent);
    label.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(output); // without HTTPS there is no such clipboard
    label.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
  setTimeout(() => (label.textContent = "Copy"), 2000);
}

export function suspend() {
  markStale();
  notify();
  languages.wanted = languages.target;
  languages.detect(null);
}

input.addEventListener("input", () => {
  markStale();
  timer = setTimeout(translate, settings.frontendTimeout);
});
$("clear").addEventListener("click", () => {
  replaceText("");
  translate();
});
$("copy").addEventListener("click", copy);
for (const each of [languages, glossaries]) each.addEventListener("change", translate);
