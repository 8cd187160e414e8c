// The list: its filters, its pages, and saving.

const PAGE = 100; // rows on the screen, however many there are
const FILTERS = {
  "All segments": () => true,
  Doubtful: isDoubtful,
  "With warnings": (row) => row.warnings.length > 0,
  "Not reviewed": (row) => !work.has(row),
  Corrected: (row) => work.isCorrected(row),
  Broken: (row) => work.problems(row).length > 0,
};

const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const byDoubt = (a, b) => Boolean(b.warnings.length) - Boolean(a.warnings.length) || a.confidence - b.confidence;

const page = {
  rows: [], // those that pass the filters. A row does not leave while it is being edited
  views: [],
  first: 0,
  current: null,
  isSaved: true,

  choose() {
    const [wanted, file, language] = ["search", "file", "language"].map((id) => byId(id).value);
    const isFound = (row) => [row.source, work.textOf(row), row.key].some((text) => text.toLowerCase().includes(wanted.toLowerCase()));
    this.rows = data.rows.filter(FILTERS[byId("show").value]);
    this.rows = this.rows.filter((row) => (!file || row.file === file) && (!language || row.to === language) && (!wanted || isFound(row)));
    if (byId("order").value === "doubt") this.rows.sort(byDoubt);
    this.show(0);
  },

  // The page that holds this place of the list.
  show(place) {
    this.first = place - (place % PAGE);
    this.views = this.rows.slice(this.first, this.first + PAGE).map((row) => new RowView(row, this));
    byId("rows").replaceChildren(...this.views.map((view) => view.item));
    const [from, to, all] = [this.first + 1, this.first + this.views.length, this.rows.length].map((n) => n.toLocaleString("en"));
    byId("range").textContent = `${from}–${to} of ${all}`;
    byId("range").parentElement.hidden = this.rows.length <= PAGE;
    byId("none").hidden = this.rows.length > 0;
    byId("previous").disabled = this.first === 0;
    byId("next").disabled = this.first + PAGE >= this.rows.length;
  },

  reveal(place) {
    if (place < this.first || place >= this.first + PAGE) this.show(place);
    const view = this.views[place - this.first];
    view.item.scrollIntoView({ block: "nearest" });
    return view;
  },

  go(place) {
    const { editor } = this.reveal(place);
    editor.focus();
    editor.setSelectionRange(editor.value.length, editor.value.length);
  },

  move(row, step) {
    const place = this.rows.indexOf(row) + step;
    if (this.rows[place]) this.go(place);
    else if (step > 0) this.say("That was the last segment in this list.");
  },

  say(text, isBad = false) {
    Object.assign(byId("message"), { textContent: text, className: isBad ? "bad" : "" });
  },

  count() {
    const done = data.rows.filter((row) => work.has(row)).length;
    byId("progress").textContent = `${done.toLocaleString("en")} of ${data.rows.length.toLocaleString("en")} reviewed`;
    Object.assign(byId("meter"), { max: data.rows.length || 1, value: done });
    this.say(work.isKept ? "" : "This browser does not keep your work. Save it before you close the page.", true);
  },

  changed() {
    this.isSaved = false;
    this.count();
  },

  save() {
    const done = data.rows.filter((row) => work.has(row));
    const sound = done.filter((row) => !work.problems(row).length);
    const [name, broken] = [`${data.name}.tmx`, done.length - sound.length];
    let said = broken ? "" : "Nothing to save yet. Correct or confirm a segment first.";
    if (sound.length) {
      const tmx = asTmx(sound.map((row) => [row, work.textOf(row)]), data.version);
      const href = URL.createObjectURL(new Blob([tmx], { type: "application/x-tmx+xml" }));
      element("a", { href, download: name }).click();
      said = `Saved ${counted(sound.length, "segment")}. For the reviewed file, run the same command again and add --memory ${name}`;
    }
    if (broken) {
      said = `Left out ${counted(broken, "broken segment")}, shown below. ${said}`;
      byId("filters").reset();
      byId("show").value = "Broken";
      this.choose();
    }
    this.isSaved = !broken;
    this.say(said, broken > 0);
  },
};

function describe() {
  const subject = files.length === 1 ? files[0].split(/[\\/]/).pop() : counted(files.length, "file");
  const doubtful = data.rows.filter(isDoubtful).length;
  const remembered = data.rows.filter((row) => row.standing !== "machine").length;
  const languages = [distinct("from"), targets].map((codes) => codes.filter(Boolean).join(", "));
  const facts = [languages.every(Boolean) && languages.join(" → "), counted(data.rows.length, "segment"), `${doubtful.toLocaleString("en")} doubtful`];
  if (remembered) facts.push(`${remembered.toLocaleString("en")} from the memory`);
  document.title = `Review ${subject}`;
  byId("subject").textContent = subject;
  byId("summary").textContent = facts.filter(Boolean).join(" · ");
  byId("notices").hidden = !data.notices.length;
  byId("notices").firstChild.textContent = counted(data.notices.length, "other warning");
  byId("notices").lastChild.append(...data.notices.map((notice) => element("li", {}, notice)));
  for (const [id, choices] of Object.entries({ show: Object.keys(FILTERS), file: files, language: targets })) {
    for (const choice of choices) byId(id).append(new Option(choice, choice));
    byId(id).hidden = choices.length < 2;
  }
}

byId("filters").addEventListener("input", (event) => {
  page.choose();
  // A change of order keeps the reader's segment in sight, so that its neighbours can be read.
  const place = event.target.id === "order" ? page.rows.indexOf(page.current) : -1;
  if (place >= 0) page.reveal(place).item.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
});
byId("filters").addEventListener("submit", (event) => {
  event.preventDefault();
  if (page.rows.length) page.go(0);
});
byId("rows").addEventListener("focusin", (event) => {
  page.current = page.views.find((view) => view.item.contains(event.target)).row;
});
byId("previous").addEventListener("click", () => page.go(page.first - PAGE));
byId("next").addEventListener("click", () => page.go(page.first + PAGE));
byId("save").addEventListener("click", () => page.save());
byId("forget").addEventListener("click", () => {
  if (!confirm("Forget every correction on this page? Files that you have saved stay as they are.")) return;
  work.forget();
  page.count();
  page.choose();
});
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.key.toLowerCase() !== "s") return;
  event.preventDefault();
  page.save();
});
addEventListener("storage", () => {
  if (!work.isKept) return;
  work.load();
  page.count();
  page.show(page.first);
});
addEventListener("beforeunload", (event) => {
  if (!work.isKept && !page.isSaved) event.preventDefault();
});

describe();
page.choose();
page.count();
