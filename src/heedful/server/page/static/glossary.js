// The glossary's editor. Each change is saved at once.
import { $, counted, make, stamp } from "./dom.js";
import { asTable, glossaries, tidy } from "./glossaries.js";
import { base, languages } from "./languages.js";

const MOST_SHOWN = 200;
let entries = new Map();
let work = Promise.resolve();

const pair = () => ({ source: $("term-source").value, target: $("term-target").value });

// One thing at a time, since each reads what the last wrote.
function inTurn(task) {
  work = work.then(task).then(
    () => ($("glossary-error").textContent = ""),
    (error) => ($("glossary-error").textContent = error.message),
  );
}

function fill(select, options, wanted) {
  select.replaceChildren(...options.map(([value, name]) => new Option(name, value)));
  if (options.some(([value]) => value === wanted)) select.value = wanted;
}

const named = (codes) => languages.all.filter(({ code }) => codes.includes(code)).map(({ code, name }) => [code, name]);

function offerTargets(wanted) {
  fill($("term-target"), named(languages.find(pair().source).targets), wanted);
}

// It is changed in place, so that the focus stays where it is.
function row([term, translation]) {
  const [item, own] = [stamp("entry"), pair()];
  const [first, second, remove] = item.children;
  [first.value, second.value, second.ariaLabel, remove.ariaLabel] = [term, translation, `Translation of ${term}`, `Remove ${term}`];
  item.onchange = () => {
    const entry = [first.value, second.value].map(tidy);
    inTurn(async () => {
      if (!entry.every(Boolean)) throw new Error("A term needs text on both sides, so this change was not saved.");
      await glossaries.replace(own, term, entry);
      entries.delete(term);
      entries.set(...entry);
      term = entry[0];
    });
  };
  remove.onclick = () =>
    inTurn(async () => {
      await glossaries.replace(own, term);
      entries.delete(term);
      if (item.contains(document.activeElement)) ((item.nextSibling ?? item.previousSibling)?.lastElementChild ?? $("term")).focus();
      item.remove();
      describe();
    });
  return item;
}

function describe() {
  const shown = $("entries").children.length;
  const rest = shown < entries.size ? `, ${shown} shown. Type a term to find it.` : "";
  $("about-entries").textContent = entries.size ? counted(entries.size, "term") + rest : "No terms yet for these languages.";
  $("export").disabled = !entries.size;
}

// The newest first. In a long list, a term that is being typed is also a search.
function list() {
  const query = entries.size > MOST_SHOWN ? tidy($("term").value).toLowerCase() : "";
  const found = [...entries].filter((entry) => entry.some((text) => text.toLowerCase().includes(query)));
  $("entries").replaceChildren(...found.slice(-MOST_SHOWN).reverse().map(row));
  describe();
}

async function refresh() {
  entries = await glossaries.entries(pair());
  const all = glossaries.all.map((each) => [each.glossary_id, each.name]);
  fill($("glossaries"), [["", "None"], ...all], glossaries.inUse?.glossary_id);
  list();
}

// Where no text has told its language yet, the glossary's own is a fair guess.
function likelySource() {
  const sources = [...languages.familiar, ...languages.sources].filter((code) => languages.find(code).targets.includes(languages.target));
  return languages.from ?? sources.find((source) => glossaries.count({ source, target: languages.target })) ?? sources[0];
}

export function openGlossary(term = "") {
  fill($("term-source"), named(languages.sources), likelySource());
  offerTargets(languages.target);
  [$("term").value, $("term-translation").value] = [term, ""];
  $("entries").replaceChildren();
  $("glossary").showModal();
  if (term) $("term-translation").focus();
  inTurn(refresh);
}

// In much of Europe, a spreadsheet's CSV has semicolons.
function withCommas(table) {
  const hasSemicolons = table.split("\n").every((line) => line.includes(";") || !line.trim());
  return hasSemicolons ? table.replace(/"[^"]*"|[^";\r\n]+|;/g, (cell) => (cell === ";" ? "," : cell[0] === '"' ? cell : `"${cell}"`)) : table;
}

async function importTable(file, own) {
  let table;
  try {
    table = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} cannot be read as UTF-8. Save it as “CSV UTF-8”.`);
  }
  const [first] = table.split(/\r?\n/, 1);
  const heading = first.toLowerCase().split(/[\t,;]/).map((cell) => tidy(cell.replaceAll('"', "")));
  const names = (cell, code, ...others) => [base(code), languages.nameOf(code).toLowerCase(), ...others].includes(cell?.split(/[-_]/)[0]);
  if (names(heading[0], own.target) && names(heading[1], own.source)) {
    throw new Error(`${file.name} has its terms in ${languages.nameOf(own.target)}. Turn the languages above round.`);
  }
  const isTabbed = table.includes("\t");
  if (names(heading[0], own.source, "term", "source") && names(heading[1], own.target, "translation", "target")) table = table.slice(first.length);
  await glossaries.add(own, isTabbed ? table : withCommas(table), isTabbed ? "tsv" : "csv");
  await refresh();
}

function exportTable() {
  const [source, target] = Object.values(pair()).map(base);
  const href = URL.createObjectURL(new Blob([`${asTable([[source, target], ...entries])}\n`], { type: "text/tab-separated-values" }));
  make("a", { href, download: `glossary.${source}-${target}.tsv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

$("open-glossary").addEventListener("click", () => openGlossary());
$("close-glossary").addEventListener("click", () => $("glossary").close());
$("glossaries").addEventListener("change", ({ target }) => {
  glossaries.use(target.value);
  inTurn(refresh);
});
$("term-source").addEventListener("change", () => offerTargets(pair().target));
for (const id of ["term-source", "term-target"]) $(id).addEventListener("change", () => inTurn(refresh));
$("term").addEventListener("input", () => entries.size > MOST_SHOWN && list());
$("new-term").addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = [$("term"), $("term-translation")];
  const [own, entry] = [pair(), fields.map((field) => field.value)];
  event.target.reset();
  fields[0].focus();
  inTurn(async () => {
    await glossaries.add(own, asTable([entry])).catch((error) => {
      fields.forEach((field, side) => (field.value ||= entry[side]));
      throw error;
    });
    await refresh();
  });
});
$("import").addEventListener("click", () => $("table").click());
$("table").addEventListener("change", ({ target }) => {
  const [[file], own] = [target.files, pair()];
  if (file) inTurn(() => importTable(file, own));
  target.value = "";
});
$("export").addEventListener("click", exportTable);

function showCount() {
  const count = languages.target ? glossaries.count({ source: likelySource(), target: languages.target }) : 0;
  $("term-count").textContent = count ? count.toLocaleString("en") : "";
  $("open-glossary").disabled = !languages.target;
}
for (const each of [languages, glossaries]) each.addEventListener("show", showCount);
