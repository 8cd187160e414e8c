// The key's glossaries, which the server keeps, and the one that is in use. "change" tells of any change to it.
import { call } from "./api.js";
import { keep, recall } from "./dom.js";
import { base } from "./languages.js";

const NAME = "My terms"; // of the one that the page makes

const fieldsOf = ({ source, target }) => ({ source_lang: base(source), target_lang: base(target) });

class Glossaries extends EventTarget {
  all = [];
  revision = 0;
  #wanted = recall("glossary"); // an id, "" for none, or null for the page's own
  #loading = null;

  get inUse() {
    return this.all.find((each) => (this.#wanted === null ? each.name === NAME : each.glossary_id === this.#wanted));
  }

  get own() {
    return this.all.find((each) => each.name === NAME);
  }

  load() {
    const loaded = ({ glossaries }) => {
      this.all = glossaries;
      if (this.#wanted && !this.inUse) this.#wanted = null;
      this.dispatchEvent(new Event("show"));
    };
    this.#loading = call("v3/glossaries").then(loaded);
    this.#loading.catch(() => (this.#loading = null));
    return this.#loading;
  }

  // After a change of key, they are another's.
  forget() {
    [this.all, this.#loading] = [[], null];
  }

  use(id) {
    keep("glossary", (this.#wanted = id));
    this.#changed();
  }

  count(pair) {
    const { source_lang, target_lang } = fieldsOf(pair);
    return this.inUse?.dictionaries.find((each) => each.source_lang === source_lang && each.target_lang === target_lang)?.entry_count ?? 0;
  }

  // Asks each time, since another tab or a program may have deleted it.
  async idFor(pair) {
    await (this.inUse ? this.load() : (this.#loading ?? this.load()));
    return this.count(pair) ? this.inUse.glossary_id : "";
  }

  // The terms and their translations, as they are on the server now.
  async entries(pair) {
    await this.load();
    if (!this.count(pair)) return new Map();
    const { dictionaries } = await call(`${this.#path}/entries?${new URLSearchParams(fieldsOf(pair))}`);
    return new Map(dictionaries[0].entries.split("\n").map((line) => line.split("\t")));
  }

  // `entries` is a table. A term that is there already gets its new translation.
  async add(pair, entries, entries_format = "tsv") {
    const dictionaries = [{ ...fieldsOf(pair), entries, entries_format }];
    await this.load();
    const id = (this.inUse ?? this.own)?.glossary_id;
    const request = id ? { method: "PATCH", json: { dictionaries } } : { json: { name: NAME, dictionaries } };
    const { glossary_id } = await call(id ? `v3/glossaries/${id}` : "v3/glossaries", request);
    await this.load();
    this.use(glossary_id);
  }

  // With no `replacement`, a term and its translation, the term is removed.
  async replace(pair, term, replacement) {
    const before = [...(await this.entries(pair))];
    const after = before.flatMap((entry) => (entry[0] !== term ? [entry] : replacement ? [replacement] : []));
    const path = `${this.#path}/dictionaries`;
    if (after.length) await call(path, { method: "PUT", json: { ...fieldsOf(pair), entries: asTable(after) } });
    else if (before.length) await call(`${path}?${new URLSearchParams(fieldsOf(pair))}`, { method: "DELETE" });
    await this.load();
    this.#changed();
  }

  get #path() {
    return `v3/glossaries/${this.inUse?.glossary_id}`;
  }

  #changed() {
    this.revision++;
    this.dispatchEvent(new Event("show"));
    this.dispatchEvent(new Event("change"));
  }
}

export const tidy = (text) => text.trim().replace(/\s+/g, " ");

export const asTable = (entries) => entries.map((entry) => entry.map(tidy).join("\t")).join("\n");

export const glossaries = new Glossaries();
