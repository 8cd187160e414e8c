// What the reader has done. Each row is stored alone, so two tabs do not undo each other's work.

const given = (row) => row.text.trim().replace(/\r\n?/g, "\n");

class Work {
  #prefix;
  #entries = new Map(); // by row: {text, isConfirmed}
  isKept = true; // false once the browser has refused to store it

  constructor(job) {
    this.#prefix = `heedful-review-1:${job}:`;
    this.load();
  }

  load() {
    this.#stored(() => {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
      this.#entries = new Map(keys.map((key) => [key.slice(this.#prefix.length), JSON.parse(localStorage.getItem(key))]));
    });
  }

  has(row) {
    return this.#entries.has(row.id);
  }

  textOf(row) {
    return this.#entries.get(row.id)?.text ?? given(row);
  }

  isConfirmed(row) {
    return this.#entries.get(row.id)?.isConfirmed ?? false;
  }

  isCorrected(row) {
    return this.has(row) && this.textOf(row) !== given(row);
  }

  problems(row) {
    return this.has(row) ? problemsOf(row, this.textOf(row)) : [];
  }

  set(row, text, isConfirmed) {
    if (!isConfirmed && text === given(row)) return this.#drop(row.id);
    this.#entries.set(row.id, { text, isConfirmed });
    this.#stored(() => localStorage.setItem(this.#prefix + row.id, JSON.stringify({ text, isConfirmed })));
  }

  forget() {
    for (const id of [...this.#entries.keys()]) this.#drop(id);
  }

  #drop(id) {
    this.#entries.delete(id);
    this.#stored(() => localStorage.removeItem(this.#prefix + id));
  }

  #stored(action) {
    try {
      action();
    } catch {
      this.isKept = false;
    }
  }
}
