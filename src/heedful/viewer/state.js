// The data, and the reader's place in it, which the address holds too.
const data = JSON.parse(document.getElementById("data").textContent);
const KINDS = Object.keys(data.places);
const PLACE = ["sentence", "view", "kind", "layer", "head", "unit", "word"];
// `word` is the chosen query's first piece, so that it lasts from words to pieces. A null head is the mean of all.
const opening = () => ({ sentence: 0, word: null, ...data.opening, ...data.places[data.opening.kind] });
const state = opening();

const shown = () => data.sentences[state.sentence];
const currentMap = () => shown().maps[state.kind];
const medium = () => currentMap().keys.medium; // "picture", "sound", or null for text
const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));

// Anyone may edit an address, so what does not fit is passed over.
function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const among = (name, values) => values.find((value) => `${value}` === asked.get(name)) ?? state[name];
  Object.assign(state, opening());
  state.sentence = among("sentence", [...data.sentences.keys()]);
  state.view = among("view", Object.keys(data.views));
  state.unit = among("unit", ["words", "pieces"]);
  state.kind = among("kind", KINDS);
  Object.assign(state, data.places[state.kind]);
  const { roles, queries } = currentMap();
  state.layer = among("layer", [...roles.keys()]);
  state.head = asked.get("head") === "mean" ? null : among("head", [...roles[0].keys()]);
  state.word = among("word", [...queries.pieces.keys()]);
}

let writing; // browsers refuse more than a few changes of address a second
function writeAddress() {
  if (location.protocol === "about:") return; // a notebook's frame has none
  clearTimeout(writing);
  writing = setTimeout(() => {
    const address = new URLSearchParams(location.hash.slice(1));
    const place = { ...state, head: state.head ?? "mean" };
    for (const name of PLACE) place[name] === null ? address.delete(name) : address.set(name, place[name]);
    history.replaceState(null, "", `#${address}`);
  }, 100);
}
