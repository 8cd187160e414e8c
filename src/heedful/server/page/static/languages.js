// The languages on offer, and the two that are chosen. "change" tells of a choice, and "show" of anything to redraw.
import { keep, recall } from "./dom.js";

export const base = (code) => code.split("-")[0].toLowerCase();

const MOST_RECENT = 6;

class Languages extends EventTarget {
  all = [];
  source = "auto";
  wanted = ""; // the target as it was chosen
  detected = null;
  recent = [];

  offer(all) {
    this.all = all.toSorted((a, b) => a.name.localeCompare(b.name, "en"));
    const kept = recall("languages") ?? {};
    this.recent = (Array.isArray(kept.recent) ? kept.recent : []).filter((code) => this.find(code));
    this.source = this.sources.includes(kept.source) ? kept.source : "auto";
    this.wanted = kept.target;
    this.dispatchEvent(new Event("show"));
  }

  find(code) {
    return this.all.find((each) => each.code === code);
  }

  nearest(code) {
    return this.find(code) ?? this.all.find((each) => base(each.code) === base(code));
  }

  nameOf(code) {
    return this.nearest(code)?.name ?? code;
  }

  // Sets an element's language and direction. Of an unknown language, each line goes by its own letters.
  mark(element, code) {
    element.lang = code ?? "";
    if (code) element.dir = this.find(code)?.isRightToLeft ? "rtl" : "ltr";
    else element.removeAttribute("dir");
  }

  get sources() {
    return this.all.filter((each) => each.targets.length).map((each) => each.code);
  }

  get targets() {
    const reached = new Set(this.all.flatMap((each) => each.targets));
    return this.all.map((each) => each.code).filter((code) => reached.has(code));
  }

  // Those that this person has used or reads, likeliest first.
  get familiar() {
    const read = navigator.languages.map((code) => this.nearest(code)?.code);
    return [...new Set([this.wanted, ...this.recent, ...read, "en"])].filter((code) => this.find(code)).slice(0, 2 * MOST_RECENT);
  }

  get from() {
    return this.source === "auto" ? this.detected : this.source;
  }

  // A text that is in the wanted language already goes into another.
  get target() {
    const possible = this.from ? this.find(this.from).targets : this.targets;
    return [...this.familiar, ...possible].find((code) => possible.includes(code));
  }

  get canSwap() {
    return Boolean(this.from && this.find(this.target)?.targets.includes(this.from));
  }

  detect(code) {
    this.detected = code;
    this.dispatchEvent(new Event("show"));
  }

  // To choose the other side's language is to swap.
  chooseSource(source) {
    this.choose(source, source === this.target && this.from ? this.from : this.target);
  }

  chooseTarget(target) {
    if (this.source === "auto" || this.find(this.source).targets.includes(target)) this.choose(this.source, target);
    else this.choose(target === this.source && this.canSwap ? this.target : "auto", target);
  }

  choose(source, target) {
    const from = this.from;
    if (source !== this.source) this.detected = null;
    [this.source, this.wanted] = [source, target];
    this.recent = [...new Set([target, source === "auto" ? from : source, ...this.recent])].filter(Boolean).slice(0, MOST_RECENT);
    keep("languages", { source, target, recent: this.recent });
    this.dispatchEvent(new Event("show"));
    this.dispatchEvent(new Event("change"));
  }
}

export const languages = new Languages();
