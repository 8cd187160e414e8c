// One segment on the screen. The reader's text is only ever put in as text.

const data = JSON.parse(document.getElementById("data").textContent);
const work = new Work(data.job);
const LABELS = { exact: "Exact match", carried: "Adapted match" };

const isDoubtful = (row) => row.warnings.length > 0 || row.confidence < data.doubtful;
const distinct = (field) => [...new Set(data.rows.map((row) => row[field]))];
const [files, targets] = [distinct("file"), distinct("to")];

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const inLanguage = (code) => ({ lang: code.replaceAll("_", "-"), dir: data.directions[code] ?? "auto" });

function shaded(row, text) {
  const pieces = cutAt(text, [...Object.keys(row.tags), ...row.placeholders.map((each) => each.text)]);
  return pieces.map((piece, place) => (place % 2 ? element("mark", { title: row.tags[piece]?.raw ?? "" }, piece) : piece));
}

function placeOf(row) {
  const lines = [files.length > 1 && row.file.split(/[\\/]/).pop(), row.place, row.key];
  if (targets.length > 1) lines.unshift(`→ ${row.to}`);
  if (row.repeats) lines.push(`and ${row.repeats} more`);
  return lines.filter(Boolean).join("\n");
}

class RowView {
  constructor(row, page) {
    Object.assign(this, { row, page });
    this.item = document.getElementById("row").content.firstElementChild.cloneNode(true);
    this.editor = Object.assign(this.part("textarea"), inLanguage(row.to), { value: work.textOf(row) });
    this.editor.setAttribute("aria-label", `Translation of: ${row.source.slice(0, 200)}`);
    Object.assign(this.part(".mirror"), inLanguage(row.to));
    Object.assign(this.part(".source"), inLanguage(row.from)).append(...shaded(row, row.source.trim()));
    Object.assign(this.part(".place"), { textContent: placeOf(row), title: `${row.file}\n${placeOf(row)}` });
    this.part(".warnings").append(...row.warnings.map((warning) => element("li", {}, warning)));
    this.showMatches();
    this.editor.addEventListener("input", () => this.edited());
    this.editor.addEventListener("keydown", (event) => this.pressed(event));
    this.part(".confirm").addEventListener("click", () => this.confirm(!work.isConfirmed(row)));
    this.part(".revert").addEventListener("click", () => this.replace(given(row)));
    this.refresh();
  }

  part(selector) {
    return this.item.querySelector(selector);
  }

  showMatches() {
    const [best, ...others] = this.row.matches.map(([source, target, similarity, place]) => {
      const use = element("button", { className: "link", onclick: () => this.replace(target) }, "Use");
      const share = element("b", {}, `${Math.round(100 * similarity)}%${place && ` in ${place}`}`);
      const read = element("div", {}, share, element("bdi", inLanguage(this.row.from), source));
      const written = element("div", {}, element("bdi", inLanguage(this.row.to), target), " ", use);
      return element("div", { className: "match" }, read, written);
    });
    if (best) this.part(".matches").append(best);
    if (others.length) this.part(".matches").append(element("details", {}, element("summary", {}, `${others.length} more`), ...others));
  }

  refresh() {
    const { row } = this;
    const problems = work.problems(row);
    const states = { broken: problems.length > 0, reviewed: work.has(row), doubtful: isDoubtful(row), remembered: row.standing === "exact" && !isDoubtful(row) };
    this.item.className = `row ${Object.keys(states).find((name) => states[name]) ?? ""}`;
    this.part(".trust").textContent = states.broken ? "Broken" : this.label();
    this.part(".mirror").replaceChildren(...shaded(row, this.editor.value));
    this.part(".problems").replaceChildren(...problems.map((problem) => this.shown(problem)));
    this.part(".confirm").setAttribute("aria-pressed", work.isConfirmed(row));
    this.part(".revert").hidden = !work.isCorrected(row);
    this.editor.setAttribute("aria-invalid", states.broken);
    if (row.room !== null) this.showRoom();
  }

  showRoom() {
    const words = cutAt(this.editor.value, Object.keys(this.row.tags)).filter((_, place) => place % 2 === 0);
    const size = [...withSpacing(this.row, words.join(""))].length;
    Object.assign(this.part(".room"), { hidden: false, textContent: `${size} of ${this.row.room} characters` });
    this.part(".room").classList.toggle("over", size > this.row.room);
  }

  label() {
    const { row } = this;
    if (work.has(row)) return work.isCorrected(row) ? "Corrected" : "Confirmed";
    return LABELS[row.standing] ?? `${isDoubtful(row) ? "Doubtful" : "Model"} ${(Math.floor(100 * row.confidence) / 100).toFixed(2)}`;
  }

  shown({ message, missing }) {
    const cure = missing ? [element("button", { onclick: () => this.insert(missing) }, "Insert")] : [];
    return element("li", {}, message, ...cure);
  }

  edited() {
    if (!this.row.source.trim().includes("\n") && this.editor.value.includes("\n")) {
      this.editor.value = this.editor.value.replaceAll("\n", " "); // a pasted line break
    }
    this.keep(false);
  }

  keep(isConfirmed) {
    work.set(this.row, this.editor.value, isConfirmed);
    this.refresh();
    this.page.changed();
  }

  // A broken one is not confirmed, and the reader stays in it.
  confirm(isWanted) {
    const [problem] = problemsOf(this.row, this.editor.value);
    this.keep(isWanted && !problem);
    if (problem) this.page.say(`Not confirmed. ${problem.message}`, true);
    return !problem;
  }

  // Unlike setting the value, this can be undone with Ctrl+Z.
  insert(text) {
    this.editor.focus();
    document.execCommand("insertText", false, text);
  }

  replace(text) {
    this.editor.select();
    this.insert(text);
  }

  pressed(event) {
    if (event.isComposing) return;
    if (event.key === "Enter" && event.shiftKey) {
      if (this.row.source.trim().includes("\n")) return;
    } else if (event.key === "Enter") {
      if (this.confirm(true)) this.page.move(this.row, 1);
    } else if (event.altKey && ["ArrowDown", "ArrowUp"].includes(event.key)) {
      this.page.move(this.row, event.key === "ArrowDown" ? 1 : -1);
    } else if (event.ctrlKey && event.key === ",") {
      const problem = problemsOf(this.row, this.editor.value || "…").find((each) => each.missing);
      if (problem) this.insert(problem.missing);
    } else {
      return;
    }
    event.preventDefault();
  }
}
