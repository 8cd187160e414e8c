// What the reader is told: about each kind of attention, the tokens that are no words, and the heads' names.
const ABOUT = {
  encoder: "Where each word of the input looks in the input.",
  decoder: "Where each word looks among the words so far.",
  cross: "Where the model looks in the input as it writes each word.",
  "picture encoder": "Where the class token looks in the picture.",
  "sound encoder": "Where each moment of the sound looks in the sound.",
  "sound cross": "Where the model listens as it writes each word.",
};
const about = () => ABOUT[`${medium() ?? ""} ${state.kind}`.trim()];

const TOKENS = [
  [/^<prefix>$/, "What the model is told before the text, such as the task and the languages."],
  [/^<pad>$/, "The start. The decoder needs a first token to read, and this model borrows its padding token for that."],
  [/^(<start>|<s>|<\|startoftranscript\|>)$/, "The start, which comes before any word."],
  [/^(<\/s>|<end>|\[SEP\]|<\|endoftext\|>)$/, "The end of the text. Heads with nothing to look for often rest here."],
  [/^\[CLS\]$/, "The start. It gathers what the whole text says."],
  [/^<class>$/, "No patch, but a token that gathers from all of them what the picture shows."],
  [/^<padding>$/, "The silence that fills the sound up to 30 seconds."],
  [/^(<unk>|\[UNK\])$/, "Something that the model's vocabulary lacks."],
];
const SIGNS = [
  ["▁", "A space: this piece begins a word."],
  ["##", "This piece continues a word."],
  ["↵", "A line break."],
  ["⇥", "A tab."],
];
const meaningOf = (label) => TOKENS.find(([pattern]) => pattern.test(label))?.[1] ?? "It steers the model, and is no part of the text.";

const ROLES = {
  start: "Weight on the tokens before the text, where a head rests when it has nothing to look for.",
  "first word": "Weight on the first word, where a head rests when it has nothing to look for.",
  "sentence end": "Weight on the last mark and the end token together.",
  "in step": "Weight near the time at which even speech would say each word.",
  nearby: "Weight on the two stretches to either side, and on the stretch itself.",
  broad: "The weight is spread almost evenly.",
};

function showNotes() {
  const map = currentMap();
  const notes = new Map(); // each meaning, with its terms
  const note = (term, meaning) => notes.set(meaning, new Set(notes.get(meaning)).add(term));
  for (const axis of [map.queries, map.keys]) {
    const { labels, isInput } = inUnits(axis);
    labels.forEach((label, i) => {
      const isOfPrefix = state.unit === "pieces" && axis.words[axis.word_of[i]] === "<prefix>";
      if (!isInput[i] || TOKENS.some(([pattern]) => pattern.test(label))) note(label, meaningOf(isOfPrefix ? "<prefix>" : label));
    });
    for (const [sign, meaning] of SIGNS) if (labels.some((label) => label.includes(sign))) note(sign, meaning);
  }
  if (state.word === null) {
    const roles = (state.view === "overview" ? map.roles.flat() : map.roles[state.layer]).join();
    for (const [role, meaning] of Object.entries(ROLES)) if (roles.includes(role)) note(role, meaning);
    note("%", `Beside a head: the share of its weight that goes there${medium() === "picture" ? "" : ", on average over the rows of the input"}.`);
  }
  const entries = [...notes].map(([meaning, terms]) => [element("dt", {}, [...terms].join(" ")), element("dd", {}, meaning)]);
  byId("notes").replaceChildren(...entries.flat());
}
