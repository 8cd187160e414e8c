// The controls, and the start.
const KINDS = { encoder: "Encoder", decoder: "Decoder", cross: "Cross" };
const CHOICES = {
  view: data.views,
  kind: Object.fromEntries(Object.keys(data.maps).map((kind) => [kind, KINDS[kind]])),
  unit: { words: "Words", pieces: "Pieces" },
};

function change(changes) {
  Object.assign(state, changes);
  const { roles } = data.maps[state.kind];
  state.layer = clamp(state.layer, roles.length);
  for (const name in CHOICES) byId(name).querySelector(`[value=${state[name]}]`).checked = true;
  byId("layer").replaceChildren(...roles.map((_, layer) => new Option(layer, layer)));
  byId("head").replaceChildren(new Option("mean of all", ""), ...roles[state.layer].map((role, head) => new Option(`${head}: ${role}`, head)));
  byId("layer").value = state.layer;
  byId("head").value = state.head ?? "";
  byId("layer").disabled = byId("head").disabled = state.view === "overview";
  const views = { lines, heatmap: { picture: patches, sound: timeline }[medium()] ?? heatmap, overview };
  byId("stage").replaceChildren(views[state.view]());
}

byId("source").textContent = data.title;
byId("target").textContent = data.subtitle;
document.title = `Attention: ${data.title.slice(0, 60)}`;
if (medium() === "picture") byId("unit").style.display = "none";
for (const map of Object.values(data.maps)) map.levels = await unpack(map.weights);
for (const [name, options] of Object.entries(CHOICES)) {
  for (const [value, label] of Object.entries(options)) {
    const onchange = () => change({ [name]: value });
    byId(name).append(element("label", {}, element("input", { type: "radio", name: `${name}-choice`, value, onchange }), label));
  }
}
byId("layer").onchange = ({ target }) => change({ layer: Number(target.value) });
byId("head").onchange = ({ target }) => change({ head: target.value === "" ? null : Number(target.value) });
matchMedia("(prefers-color-scheme: dark)").onchange = () => change({});
change({});
