// Draws a translation, and lights the words on both sides that belong together.
import { $, make, stepped } from "./dom.js";

const [input, mirror, output] = ["input", "mirror", "output"].map($);

export const shown = new WeakMap(); // each sentence's element, to {source, start, best, version}
export const chosen = new Map(); // the reader's own choice of a version, by its source sentence
let sourceWords = new Map(); // by where they start in the text: {end, element}
let lit = [];

const placesOf = new WeakMap(); // each written word's element, to the starts of the words that it came from

// A version is a text and its words. A word's places count from the start of the version, and of its source.
export function versionOf(text, sentences, at = 0, from = 0) {
  const moved = ([start, end], by) => [start - by, end - by];
  const words = sentences.flatMap((sentence) => sentence.words);
  const plain = Object.fromEntries(["q", "translation"].map((side) => [side, sentences.map((each) => each.plain[side]).join(" ")]));
  return { text, plain, words: words.map((word) => ({ ...word, at: moved(word.at, at), from: word.from.map((span) => moved(span, from)) })) };
}

// Fills `parent` with a text, in which `element` makes what stands at each span.
export function weave(parent, text, spans, element) {
  let done = 0;
  for (const span of spans) {
    parent.append(text.slice(done, span.at[0]), element(text.slice(...span.at), span));
    done = span.at[1];
  }
  parent.append(text.slice(done));
  return parent;
}

export function drawSentence(element, version) {
  const { start } = Object.assign(shown.get(element), { version });
  element.replaceChildren();
  weave(element, version.text, version.words, (textContent, word) => {
    const own = make("span", { textContent, className: word.isDoubtful ? "word doubtful" : "word" });
    if (word.isDoubtful) own.title = "The model is unsure of this word";
    placesOf.set(own, word.from.map(([first]) => start + first));
    for (const [first, end] of word.from) sourceWords.set(start + first, { end: start + end });
    return own;
  });
}

// `start` is where the paragraph begins in the text.
export function drawParagraph({ gap, source, start }, result) {
  const paragraph = weave(document.createDocumentFragment(), result.text, result.sentences, (text, sentence) => {
    const element = make("span", { className: "sentence", role: "button", tabIndex: -1, ariaHasPopup: "dialog" });
    const own = { source: source.slice(...sentence.from), start: start + sentence.from[0] };
    shown.set(element, { ...own, best: versionOf(text, [sentence], sentence.at[0], sentence.from[0]) });
    drawSentence(element, chosen.get(own.source) ?? shown.get(element).best);
    return element;
  });
  output.append(gap, paragraph);
}

// The copy under the textarea. Its words can be lit only while the translation is of this very text.
export function drawSource() {
  const spans = [...sourceWords].sort(([a], [b]) => a - b).map(([start, word]) => ({ at: [start, word.end], word }));
  const copy = weave(document.createDocumentFragment(), `${input.value}\n`, spans, (textContent, { at, word }) => {
    word.element = make("span", { textContent });
    word.element.dataset.start = at[0];
    return word.element;
  });
  mirror.replaceChildren(copy);
  if (!output.querySelector('[tabindex="0"]')) output.querySelector(".sentence")?.setAttribute("tabindex", 0);
}

export function forgetLinks() {
  sourceWords = new Map();
  light([]);
  drawSource();
}

function light(elements) {
  lit.forEach((each) => each.classList.remove("lit"));
  lit = elements.filter(Boolean);
  lit.forEach((each) => each.classList.add("lit"));
}

export const originsOf = (word) => placesOf.get(word).map((start) => sourceWords.get(start)?.element).filter(Boolean);

function lightFrom(start) {
  if (!sourceWords.has(start)) return light([]);
  const sentence = [...output.querySelectorAll(".sentence")].findLast((each) => shown.get(each).start <= start);
  const written = [...sentence.children].filter((word) => placesOf.get(word).includes(start));
  light(written.length ? [sourceWords.get(start).element, ...written] : []);
}

function lightAtPointer({ x, y }) {
  const [top, ...under] = document.elementsFromPoint(x, y);
  if (placesOf.has(top)) light(originsOf(top).length ? [top, ...originsOf(top)] : []);
  else lightFrom(top === input ? Number(under.find((each) => each.parentNode === mirror)?.dataset.start) : NaN);
}

function lightAtCaret() {
  const caret = input.selectionStart;
  lightFrom([...sourceWords].find(([start, { end }]) => start <= caret && caret <= end)?.[0]);
}

for (const kind of ["pointermove", "pointerdown"]) $("text-view").addEventListener(kind, lightAtPointer);
$("text-view").addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && light([]));
for (const kind of ["keyup", "click"]) input.addEventListener(kind, lightAtCaret);

// The translation is one stop for Tab, and the arrows go from sentence to sentence.
output.addEventListener("focusin", ({ target }) => {
  output.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  target.tabIndex = 0;
});
output.addEventListener("keydown", (event) => {
  const turned = output.dir === "rtl" && { ArrowLeft: "ArrowRight", ArrowRight: "ArrowLeft" }[event.key];
  const next = !event.shiftKey && stepped([...output.querySelectorAll(".sentence")], event.target, turned || event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
