// The two language buttons, and the searchable list that opens under either.
import { $, make, stepped } from "./dom.js";
import { languages } from "./languages.js";

const [picker, search, list] = ["picker", "search", "options"].map($);
let opener = null; // the button whose list is open

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function nameIn(locale, code) {
  try {
    return new Intl.DisplayNames([locale], { type: "language", fallback: "none" }).of(code) ?? "";
  } catch {
    return ""; // a model may name its language in any way
  }
}

// Found by its code, and by its name in English, in itself and in the reader's language. Beginnings come first.
function matches(codes, query) {
  const rank = (code) => {
    const names = code === "auto" ? ["Detect"] : [languages.nameOf(code), nameIn(code, code), nameIn(navigator.language, code)];
    const tests = [() => folded(code) === query, (name) => name.startsWith(query), (name) => name.includes(query)];
    return tests.findIndex((test) => names.map(folded).some(test));
  };
  const ranked = codes.map((code) => [query ? rank(code) : 0, code]).filter(([place]) => place >= 0);
  return ranked.sort(([a], [b]) => a - b).map(([, code]) => code);
}

function option(code, chosen) {
  const name = code === "auto" ? "Detect" : languages.nameOf(code);
  const item = make("li", { id: `option-${code}`, role: "option", textContent: name, ariaSelected: String(code === chosen) });
  const own = code === "auto" ? "" : nameIn(code, code);
  if (own && folded(own) !== folded(name)) item.append(" ", make("bdi", { lang: code, textContent: own }));
  item.dataset.code = code;
  return item;
}

function activate(item) {
  list.querySelector(".active")?.classList.remove("active");
  item?.classList.add("active");
  item?.scrollIntoView({ block: "nearest" });
  search.setAttribute("aria-activedescendant", item?.id ?? "");
}

function fill() {
  const [codes, chosen] = opener === $("source") ? [["auto", ...languages.sources], languages.source] : [languages.targets, languages.target];
  const query = folded(search.value.trim());
  list.replaceChildren(...matches(codes, query).map((code) => option(code, chosen)));
  $("no-options").textContent = list.children.length ? "" : "This server has no such language.";
  activate((!query && list.querySelector('[aria-selected="true"]')) || list.firstElementChild);
}

function open(button, typed = "") {
  close();
  [opener, button.ariaExpanded, picker.hidden, search.value] = [button, "true", false, typed];
  fill();
  search.focus();
}

function close({ refocus } = {}) {
  const button = opener;
  if (!button) return;
  [opener, button.ariaExpanded] = [null, "false"];
  if (refocus) button.focus();
  picker.hidden = true;
}

function pick(item) {
  const isSource = opener === $("source");
  close({ refocus: true });
  if (isSource) languages.chooseSource(item.dataset.code);
  else languages.chooseTarget(item.dataset.code);
}

for (const button of [$("source"), $("target")]) {
  button.addEventListener("click", () => (opener === button ? close() : open(button)));
  button.addEventListener("keydown", (event) => {
    const isLetter = /^\p{L}$/u.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
    if (!isLetter && event.key !== "ArrowDown") return;
    event.preventDefault();
    open(button, isLetter ? event.key : "");
  });
}
search.addEventListener("input", fill);
search.addEventListener("keydown", (event) => {
  const active = list.querySelector(".active");
  if (event.isComposing) return;
  if (event.key === "Escape" || event.key === "Tab") close({ refocus: true });
  else if (event.key === "Enter" && active) pick(active);
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") activate(stepped([...list.children], active, event.key));
  else return;
  if (event.key !== "Tab") event.preventDefault();
});
list.addEventListener("click", ({ target }) => target.closest("li") && pick(target.closest("li")));
document.addEventListener("pointerdown", ({ target }) => picker.contains(target) || opener?.contains(target) || close());

languages.addEventListener("show", () => {
  const { from, detected, target } = languages;
  $("source").querySelector(".name").textContent = from ? languages.nameOf(from) : "Detect";
  $("source").querySelector("small").textContent = detected ? " detected" : "";
  $("target").querySelector(".name").textContent = target ? languages.nameOf(target) : "";
  $("source").disabled = $("target").disabled = !target;
  $("swap").disabled = !languages.canSwap;
});
