// The user's text only ever reaches the page as textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const state = { ...data.opening };
const byId = (id) => document.getElementById(id);
const ROW = 24; // pixels, as in page.css
const FAINTEST_LINE = 0.02;
const CHOICES = {
  view: { lines: "Lines", heatmap: "Heat map", overview: "All heads" },
  kind: { encoder: "Encoder", decoder: "Decoder", cross: "Cross" },
  unit: { words: "Words", pieces: "Pieces" },
};
const ABOUT = {
  encoder: "Where each word of the source looks in the source.",
  decoder: "Where each word of the translation looks among the words so far.",
  cross: "Where the model looks in the source as it writes each word.",
};

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// An axis in the chosen unit: its labels, and the label that each piece belongs to.
function inUnits(axis) {
  if (state.unit === "words") return { labels: axis.words, placeOf: axis.word_of, isText: axis.is_text };
  return { labels: axis.pieces, placeOf: axis.pieces.map((_, i) => i), isText: axis.word_of.map((w) => axis.is_text[w]) };
}

// One head's weights, or the mean of a layer's heads. Each row sums to 1.
function table(layer, head) {
  const map = data.maps[state.kind];
  const [queries, keys] = [inUnits(map.queries), inUnits(map.keys)];
  const rows = queries.labels.map(() => new Float32Array(keys.labels.length));
  const heads = map.roles[layer].length;
  for (const each of head === null ? map.roles[layer].keys() : [head]) {
    let at = (layer * heads + each) * queries.placeOf.length * keys.placeOf.length;
    for (const query of queries.placeOf) {
      for (const key of keys.placeOf) rows[query][key] += map.levels[at++] ** 2;
    }
  }
  for (const row of rows) {
    const sum = row.reduce((a, b) => a + b, 0) || 1;
    for (let key = 0; key < row.length; key++) row[key] /= sum;
  }
  return { queries, keys, rows };
}

const ink = () => getComputedStyle(document.documentElement).getPropertyValue("--ink").trim();
const percent = (weight) => `${Math.round(weight * 100)}%`;
const say = (text) => (byId("readout").textContent = text);
const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));
const moveOf = (event) => ({ ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] })[event.key];

function column(axis, className, tag) {
  const tokens = axis.labels.map((label, i) =>
    element(tag, { className: axis.isText[i] ? "token" : "token aside", textContent: label, title: label }),
  );
  return element("div", { className }, ...tokens);
}

function mark(tokens, current) {
  [...tokens.children].forEach((token, i) => token.classList.toggle("current", i === current));
}

// A grid of buttons is one stop for the Tab key, and the arrows move within it.
function withArrows(grid) {
  grid.forEach((buttons, row) =>
    buttons.forEach((button, place) => {
      button.tabIndex = row || place ? -1 : 0;
      button.addEventListener("keydown", (event) => {
        const move = moveOf(event);
        if (!move) return;
        event.preventDefault();
        const next = grid[clamp(row + move[0], grid.length)][clamp(place + move[1], buttons.length)];
        button.tabIndex = -1;
        next.tabIndex = 0;
        next.focus();
      });
    }),
  );
}

function picture(rows) {
  const canvas = element("canvas", { width: rows[0].length, height: rows.length });
  const image = new ImageData(canvas.width, canvas.height);
  const [red, green, blue] = ink().split(" ").map(Number);
  let at = 0;
  for (const row of rows) {
    for (const weight of row) {
      image.data[at++] = red;
      image.data[at++] = green;
      image.data[at++] = blue;
      image.data[at++] = 255 * Math.sqrt(weight);
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function lines() {
  const { queries, keys, rows } = table(state.layer, state.head);
  const [left, right] = [column(queries, "queries", "button"), column(keys, "keys", "span")];
  const [width, height] = [280, ROW * Math.max(rows.length, keys.labels.length)];
  const scale = height > 4000 ? 1 : devicePixelRatio;
  const canvas = element("canvas", { width: width * scale, height: height * scale, ariaHidden: "true" });
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.strokeStyle = `rgb(${ink()})`;

  function show(current) {
    pen.clearRect(0, 0, width, height);
    pen.lineWidth = current < 0 ? 1.5 : 3;
    for (const query of current < 0 ? rows.keys() : [current]) {
      rows[query].forEach((weight, key) => {
        if (weight < FAINTEST_LINE) return;
        pen.globalAlpha = Math.min(1, weight);
        pen.beginPath();
        pen.moveTo(0, (query + 0.5) * ROW);
        pen.lineTo(width, (key + 0.5) * ROW);
        pen.stroke();
      });
    }
    mark(left, current);
    [...right.children].forEach((token, key) => token.style.setProperty("--weight", current < 0 ? 0 : rows[current][key]));
    if (current < 0) return say(`${ABOUT[state.kind]} Point at one on the left, or reach it with Tab and the arrows.`);
    const best = [...rows[current].keys()].sort((a, b) => rows[current][b] - rows[current][a]).slice(0, 4);
    const shares = best.filter((key, n) => !n || rows[current][key] >= 0.01);
    say(`“${queries.labels[current]}” looks at ${shares.map((key) => `“${keys.labels[key]}” ${percent(rows[current][key])}`).join(", ")}`);
  }

  const buttons = [...left.children];
  buttons.forEach((button, query) => (button.onpointerenter = button.onfocus = () => show(query)));
  left.onpointerleave = () => show(buttons.indexOf(document.activeElement));
  left.addEventListener("focusout", (event) => left.contains(event.relatedTarget) || show(-1));
  withArrows(buttons.map((button) => [button]));
  show(-1);
  return element("div", { className: "lines" }, left, canvas, right);
}

function heatmap() {
  const { queries, keys, rows } = table(state.layer, state.head);
  const [side, top] = [column(queries, "queries", "span"), column(keys, "keys", "span")];
  const cell = Math.max(12, Math.min(30, Math.floor(760 / keys.labels.length)));
  const cursor = element("div", { className: "cursor", hidden: true });
  const cells = element("div", { className: "cells", tabIndex: 0, role: "application" }, picture(rows), cursor);
  cells.ariaLabel = "Heat map. The arrows move from cell to cell.";
  Object.assign(cells.style, { width: `${cell * keys.labels.length}px`, height: `${cell * rows.length}px` });
  let [query, key] = [0, 0];

  function show(row, place) {
    [query, key] = [clamp(row, rows.length), clamp(place, keys.labels.length)];
    cursor.hidden = false;
    Object.assign(cursor.style, { top: `${query * cell}px`, left: `${key * cell}px` });
    mark(side, query);
    mark(top, key);
    say(`“${queries.labels[query]}” looks at “${keys.labels[key]}” ${percent(rows[query][key])}`);
  }

  cells.onpointermove = (event) => show(Math.floor(event.offsetY / cell), Math.floor(event.offsetX / cell));
  cells.onfocus = () => show(query, key);
  cells.onkeydown = (event) => {
    const move = moveOf(event);
    if (!move) return;
    event.preventDefault();
    show(query + move[0], key + move[1]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  say(`${ABOUT[state.kind]} A row is the word that looks, and a stronger colour is more weight.`);
  const whole = element("div", { className: "heatmap" }, top, side, cells);
  whole.style.setProperty("--cell", `${cell}px`);
  return whole;
}

function overview() {
  const { roles } = data.maps[state.kind];
  const grid = roles.map((heads, layer) =>
    heads.map((role, head) => {
      const button = element("button", { ariaLabel: `Layer ${layer}, head ${head}: ${role}` }, picture(table(layer, head).rows), role);
      button.onclick = () => {
        change({ layer, head, view: "lines" });
        byId("head").focus();
      };
      return button;
    }),
  );
  withArrows(grid);
  say(`${ABOUT[state.kind]} Each head is named after where most of its weight goes in this text. Choose one to open it.`);
  const heading = (text, scope) => element("th", { textContent: text, scope });
  const top = element("tr", {}, element("td"), ...roles[0].map((_, head) => heading(`head ${head}`, "col")));
  const rows = grid.map((buttons, layer) =>
    element("tr", {}, heading(`layer ${layer}`, "row"), ...buttons.map((button) => element("td", {}, button))),
  );
  return element("table", { className: "overview" }, top, ...rows);
}

function change(changes) {
  Object.assign(state, changes);
  const { roles } = data.maps[state.kind];
  state.layer = clamp(state.layer, roles.length);
  for (const name in CHOICES) byId("controls").elements[`${name}-choice`].value = state[name];
  byId("layer").replaceChildren(...roles.map((_, layer) => new Option(layer, layer)));
  byId("head").replaceChildren(new Option("mean of all", ""), ...roles[state.layer].map((role, head) => new Option(`${head}: ${role}`, head)));
  byId("layer").value = state.layer;
  byId("head").value = state.head ?? "";
  byId("layer").disabled = byId("head").disabled = state.view === "overview";
  byId("stage").replaceChildren({ lines, heatmap, overview }[state.view]());
}

byId("source").textContent = data.source;
byId("target").textContent = data.target;
document.title = `Attention: ${data.source.slice(0, 60)}`;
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
