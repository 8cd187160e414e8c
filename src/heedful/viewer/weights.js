// The weights as tables in the chosen unit, and as words.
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

// The chosen word's row, or null.
const chosenRow = () => (state.word === null ? null : inUnits(currentMap().queries).placeOf[state.word]);

// One head's weights, or the mean of a layer's heads. Each row sums to 1. With `only`, the other rows stay empty.
function table(layer, head, only = null) {
  const map = currentMap();
  const [queries, keys] = [inUnits(map.queries), inUnits(map.keys)];
  const rows = queries.labels.map((_, row) => new Float32Array(only === null || row === only ? keys.labels.length : 0));
  const heads = map.roles[layer].length;
  for (const each of head === null ? map.roles[layer].keys() : [head]) {
    queries.placeOf.forEach((row, piece) => {
      let at = ((layer * heads + each) * queries.placeOf.length + piece) * keys.placeOf.length;
      if (rows[row].length) for (const key of keys.placeOf) rows[row][key] += map.levels[at++] ** 2;
    });
  }
  for (const row of rows) {
    const sum = row.reduce((a, b) => a + b, 0) || 1;
    for (let key = 0; key < row.length; key++) row[key] /= sum;
  }
  return { queries, keys, rows };
}

const percent = (weight) => (weight >= 0.0005 && weight < 0.0095 ? `${(weight * 100).toFixed(1)}%` : `${Math.round(weight * 100)}%`);
const quoted = (label) => `“${label}”`;
const byWeight = (row) => [...row.keys()].sort((a, b) => row[b] - row[a]);

function looksAt({ queries, keys, rows }, query) {
  const row = rows[query];
  const best = byWeight(row).slice(0, 4).filter((key, n) => !n || row[key] >= 0.01);
  return `${quoted(queries.labels[query])} looks at ${best.map((key) => `${quoted(keys.labels[key])} ${percent(row[key])}`).join(", ")}`;
}

const oneCell = ({ queries, keys, rows }, query, key) =>
  `${quoted(queries.labels[query])} looks at ${quoted(keys.labels[key])} ${percent(rows[query][key])}`;

// What a head does with the chosen word, or else with all of them.
function caption(layer, head) {
  const query = chosenRow();
  if (query === null) return currentMap().roles[layer][head];
  const { keys, rows } = table(layer, head, query);
  const [best] = byWeight(rows[query]);
  return `${keys.labels[best]} ${percent(rows[query][best])}`;
}
