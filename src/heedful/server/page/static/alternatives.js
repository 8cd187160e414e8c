// The panel under a sentence: other ways to say it, and the way to its attention page.
import { call, key } from "./api.js";
import { $, make, stepped } from "./dom.js";
import { openGlossary } from "./glossary.js";
import { chosen, drawSentence, drawSource, originsOf, shown, versionOf, weave } from "./output.js";

const [panel, output, list] = ["sentence", "output", "versions"].map($);
let asked = null; // the fields that the translation was asked with, or null while it is out of date
let opened = null; // {element, word, request}

export function offerAlternatives(fields) {
  asked = fields;
  close();
}

function close() {
  if (!opened) return;
  const { element, request } = opened;
  opened = null;
  request.abort();
  element.ariaExpanded = "false";
  if (panel.contains(document.activeElement)) element.focus();
  panel.hidden = true;
}

const bare = (word) => word.replace(/^\p{P}+|\p{P}+$/gu, "");

// In bold, the words that the shown version lacks.
function button(version, element) {
  const { source, version: current } = shown.get(element);
  const known = new Set(current.words.map((word) => bare(current.text.slice(...word.at))));
  const fresh = version.words.filter((word) => !known.has(bare(version.text.slice(...word.at))));
  const own = make("button", { className: "quiet", ariaPressed: String(version.text === current.text), lang: output.lang, dir: output.dir });
  own.onclick = () => {
    chosen.set(source, version);
    drawSentence(element, version);
    drawSource();
    close();
  };
  return weave(own, version.text, fresh, (textContent) => make("b", { textContent }));
}

async function open(element, word) {
  close();
  const { source, best, version } = shown.get(element);
  const { request } = (opened = { element, word, request: new AbortController() });
  [element.ariaExpanded, panel.hidden] = ["true", false];
  panel.style.top = `${element.getBoundingClientRect().bottom - panel.parentNode.getBoundingClientRect().top + 6}px`;
  list.replaceChildren(button(version, element));
  list.firstChild.focus({ preventScroll: true });
  $("about-versions").textContent = "Looking for others…";
  panel.scrollIntoView({ block: "nearest" });
  try {
    const found = await call("page/alternatives", { json: { ...asked, text: source }, signal: request.signal });
    const all = [best, ...found.map((each) => versionOf(each.text, each.sentences))];
    const others = all.filter((each, place) => each.text !== version.text && all.findIndex(({ text }) => text === each.text) === place);
    list.append(...others.map((each) => button(each, element)));
    $("about-versions").textContent = others.length ? "" : "The model has no other way to say this.";
    panel.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (!request.signal.aborted) $("about-versions").textContent = error.message;
  }
}

// Posted, so that neither the text nor the key enters the browser's history or a proxy's log.
function openAttention() {
  const { best, version } = shown.get(opened.element);
  const said = version.plain.q ? version.plain : best.plain;
  const fields = { ...said, source: asked.source_lang, target: asked.target_lang, api_key: key() };
  const form = make("form", { method: "post", action: "page/attention", target: "_blank" });
  form.append(...Object.entries(fields).map(([name, value]) => make("input", { type: "hidden", name, value })));
  document.body.append(form);
  form.submit();
  form.remove();
}

function addTerm() {
  const term = opened.word ? originsOf(opened.word).map((each) => each.textContent).join(" ") : "";
  close();
  openGlossary(bare(term));
}

output.addEventListener("click", ({ target }) => {
  const element = target.closest(".sentence");
  if (element === opened?.element) close();
  else if (asked && element && getSelection().isCollapsed) open(element, target.closest(".word"));
});
output.addEventListener("keydown", (event) => {
  if (!asked || !["Enter", " "].includes(event.key) || !shown.has(event.target)) return;
  event.preventDefault();
  open(event.target, event.target.querySelector(".doubtful"));
});
panel.addEventListener("keydown", (event) => {
  const next = stepped([...panel.querySelectorAll("button")], event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
const closeIfOutside = ({ target }) => panel.contains(target) || opened?.element.contains(target) || close();
for (const kind of ["pointerdown", "focusin"]) document.addEventListener(kind, closeIfOutside);
document.addEventListener("keydown", (event) => event.key === "Escape" && close());
$("attention").addEventListener("click", openAttention);
$("add-term").addEventListener("click", addTerm);
