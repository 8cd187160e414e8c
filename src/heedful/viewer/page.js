// The controls, and the start.
const CHOICES = {
  view: data.views,
  kind: Object.fromEntries(KINDS.map((kind) => [kind, kind[0].toUpperCase() + kind.slice(1)])),
  unit: { words: "Words", pieces: "Pieces" },
};

function fill(name, options, value) {
  byId(name).replaceChildren(...options.map(([label, each]) => new Option(label, each)));
  byId(name).value = value ?? "";
}

function showControls() {
  const { roles, queries } = currentMap();
  for (const name in CHOICES) byId(name).querySelector(`[value=${state[name]}]`).checked = true;
  byId("sentence").value = state.sentence;
  fill("layer", roles.map((_, layer) => [layer, layer]), state.layer);
  fill("head", [["mean of all", ""], ...roles[state.layer].map((_, head) => [`${head}: ${caption(state.layer, head)}`, head])], state.head);
  fill("word", [["none", ""], ...inUnits(queries).labels.map((label, row) => [label, row])], chosenRow());
  byId("word-label").textContent = { picture: "Patch", sound: "Moment" }[queries.medium] ?? "Word";
  byId("layer").disabled = byId("head").disabled = state.view === "overview";
  showNotes();
}

function draw() {
  byId("source").textContent = shown().title;
  byId("target").textContent = shown().subtitle;
  document.title = `Attention: ${shown().title.slice(0, 60)}`;
  showControls();
  const hadFocus = byId("stage").contains(document.activeElement);
  const views = { lines, heatmap: { picture: patches, sound: timeline }[medium()] ?? heatmap, overview };
  byId("stage").replaceChildren(views[state.view]());
  if (hadFocus) byId("stage").querySelector("[tabindex='0']").focus();
}

function change(changes) {
  Object.assign(state, changes);
  writeAddress();
  draw();
}

const firstPieceOf = (row) => (row === null ? null : inUnits(currentMap().queries).placeOf.indexOf(row));

// For a view, which draws the choice itself.
function choose(row) {
  state.word = firstPieceOf(row);
  writeAddress();
  showControls();
}

// The decoder reads a word one row after cross-attention has written it.
function changeKind(kind) {
  const shift = { "cross decoder": 1, "decoder cross": -1 }[`${state.kind} ${kind}`];
  const lasts = state.word !== null && shift && state.word + shift in shown().maps[kind].queries.pieces;
  change({ kind, ...data.places[kind], word: lasts ? state.word + shift : null });
}

for (const [name, options] of Object.entries(CHOICES)) {
  for (const [value, label] of Object.entries(options)) {
    const onchange = () => (name === "kind" ? changeKind(value) : change({ [name]: value }));
    byId(name).append(element("label", {}, element("input", { type: "radio", name: `${name}-choice`, value, onchange }), label));
  }
}
const numberIn = ({ target }) => (target.value === "" ? null : Number(target.value));
byId("sentence").onchange = (event) => change({ sentence: numberIn(event), word: null });
byId("layer").onchange = (event) => change({ layer: numberIn(event) });
byId("head").onchange = (event) => change({ head: numberIn(event) });
byId("word").onchange = (event) => change({ word: firstPieceOf(numberIn(event)) });
byId("stage").addEventListener("keydown", ({ key }) => key === "Escape" && change({ word: null }));
fill("sentence", data.sentences.map(({ title }, n) => [`${n + 1} of ${data.sentences.length}: ${title.slice(0, 80)}`, n]), 0);
byId("sentence").parentElement.hidden = data.sentences.length < 2;
byId("unit").hidden = medium() === "picture";
byId("model").textContent = data.model ? `Attention in ${data.model}` : "Attention";

for (const map of data.sentences.flatMap(({ maps }) => Object.values(maps))) map.levels = await unpack(map.weights);
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
onhashchange = () => (readAddress(), draw());
onhashchange();
