// The data, and what the views are made of. The user's text only ever reaches the page as textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const state = { ...data.opening };
const medium = () => data.maps[state.kind].keys.medium; // "picture", "sound", or null for text
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// An axis in the chosen unit: its labels, and the label that each piece belongs to.
function inUnits(axis) {
  if (state.unit === "words") return { labels: axis.words, placeOf: axis.word_of, isInput: axis.is_input };
  return { labels: axis.pieces, placeOf: axis.pieces.map((_, i) => i), isInput: axis.word_of.map((w) => axis.is_input[w]) };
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

function looksAt(row, keys) {
  const best = [...row.keys()].sort((a, b) => row[b] - row[a]).slice(0, 4);
  const shares = best.filter((key, n) => !n || row[key] >= 0.01);
  return `looks at ${shares.map((key) => `“${keys.labels[key]}” ${percent(row[key])}`).join(", ")}`;
}

function column(axis, className, tag) {
  const tokens = axis.labels.map((label, i) =>
    element(tag, { className: axis.isInput[i] ? "token" : "token aside", textContent: label, title: label }),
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

// A pixel for each weight. The opacity runs from 0 to 1.
function paint(rows, opacity = Math.sqrt, colour = ink()) {
  const canvas = element("canvas", { width: rows[0].length, height: rows.length });
  const image = new ImageData(canvas.width, canvas.height);
  const [red, green, blue] = colour.split(" ").map(Number);
  let at = 0;
  for (const row of rows) {
    for (const weight of row) {
      image.data[at++] = red;
      image.data[at++] = green;
      image.data[at++] = blue;
      image.data[at++] = 255 * opacity(weight);
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// A drawing with a cursor that follows the pointer and the arrows. `down` and `across` are the cells' edges, from 0 to 1.
function cells(drawing, name, down, across, show) {
  const cursor = element("div", { className: "cursor", hidden: true });
  const whole = element("div", { className: "cells", tabIndex: 0, role: "application" }, drawing, cursor);
  whole.ariaLabel = `${name}. The arrows move from cell to cell.`;
  let [row, place] = [0, 0];

  function go(...to) {
    [row, place] = [clamp(to[0], down.length - 1), clamp(to[1], across.length - 1)];
    const sides = [down[row], 1 - across[place + 1], 1 - down[row + 1], across[place]];
    cursor.style.inset = sides.map((share) => `${share * 100}%`).join(" ");
    cursor.hidden = false;
    show(row, place);
  }

  whole.onpointermove = whole.onpointerdown = ({ clientX, clientY }) => {
    const { top, left, width, height } = whole.getBoundingClientRect();
    const within = (edges, share) => edges.findLastIndex((edge) => edge <= share);
    go(within(down, (clientY - top) / height), within(across, (clientX - left) / width));
  };
  whole.onfocus = () => go(row, place);
  whole.onkeydown = (event) => {
    const move = moveOf(event);
    if (!move) return;
    event.preventDefault();
    go(row + move[0], place + move[1]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  return whole;
}

const evenly = (count) => Array.from({ length: count + 1 }, (_, i) => i / count);
