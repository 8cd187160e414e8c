// The heat map's other two forms: patches over a picture, and a sound along its time.
const GLOW = "255 196 0";
const PADDING_SHARE = 0.04; // of a time axis

// A few patches draw many times the weight of any other, and would leave the rest blank. As in media.py.
function glowRange(row) {
  const sorted = row.slice(1).sort();
  return [sorted[0], Math.max(sorted[Math.floor((sorted.length - 1) * 0.95)], sorted.at(-1) / 5)];
}

function overlay(row) {
  const { url, grid, aspect } = data.medium;
  const [least, most] = glowRange(row);
  const opacity = (weight) => 0.85 * Math.min(1, (weight - least) / (most - least || 1));
  const rows = Array.from({ length: grid }, (_, i) => row.subarray(1 + i * grid, 1 + (i + 1) * grid));
  const glow = paint(rows, opacity, GLOW);
  const whole = element("div", { className: "overlay" }, element("img", { src: url, alt: "" }), glow);
  whole.style.aspectRatio = aspect;
  return whole;
}

function patches() {
  const weights = table(state.layer, state.head);
  const { url, grid, aspect } = data.medium;
  const drawing = overlay(weights.rows[0]);
  const band = element("div", { className: "band" });
  const queryAt = (row, place) => 1 + row * grid + place;
  const cellOf = (query) => [Math.floor((query - 1) / grid), (query - 1) % grid];

  function show(query) {
    const [least, most] = glowRange(weights.rows[query]);
    drawing.lastChild.replaceWith(overlay(weights.rows[query]).lastChild);
    scale((share) => least + share * (most - least), { beyond: true, className: "glow" });
    say(query ? looksAt(weights, query) : `${about()} It keeps ${percent(weights.rows[0][0])} for itself. Point at a patch, or choose it.`);
    band.hidden = !chosenRow();
    const [row, place] = cellOf(chosenRow());
    band.style.inset = [row, grid - place - 1, grid - row - 1, place].map((count) => `${(100 * count) / grid}%`).join(" ");
  }

  const rest = () => show(chosenRow() ?? 0);
  const area = cells(drawing, {
    name: "Patches",
    down: evenly(grid),
    across: evenly(grid),
    start: cellOf(chosenRow() || 1),
    show: (row, place) => show(queryAt(row, place)),
    pick: (row, place) => (choose(queryAt(row, place)), rest()),
    rest,
  });
  drawing.after(band);
  area.style.width = `${Math.min(640, 520 * aspect)}px`;
  rest();
  return element("div", { className: "patches" }, area, element("img", { src: url, alt: "The picture in colour" }));
}

// Weight is spread thin over so many stretches, so the strongest colour goes to the greatest outside the padding.
function greatestHeard(rows) {
  const { stretches } = timeAxis();
  const heard = state.kind === "encoder" ? rows.slice(0, stretches) : rows;
  return Math.max(...heard.map((row) => Math.max(...row.subarray(0, stretches)))) || 1;
}

// The weights with the padding's column, and its row if it has one, repeated until they are wide enough to see.
function paintSound(rows) {
  const { stretches, span } = timeAxis();
  const widened = (items) => Array.from({ length: span }, (_, i) => items[Math.min(i, stretches)]);
  const most = greatestHeard(rows);
  return paint((state.kind === "encoder" ? widened(rows) : rows).map(widened), (weight) => Math.sqrt(weight / most));
}

// The axis is `span` stretches long. `edges` and `at` are shares of that length.
function timeAxis() {
  const { seconds, padded } = data.medium;
  const stretches = seconds.length - 1;
  const span = stretches + (padded ? Math.ceil(stretches * PADDING_SHARE) : 0);
  const edges = evenly(span).filter((_, i) => i <= stretches || i === span);
  return { stretches, span, edges, at: (time) => time / seconds[1] / span };
}

function ruler(side) {
  const { seconds, padded } = data.medium;
  const { at, edges } = timeAxis();
  const step = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10].find((each) => seconds.at(-1) / each < (innerWidth < 600 ? 6 : 12));
  const whole = element("div", { className: `ruler ${side}` });
  const place = (label, share) => (whole.appendChild(label).style[side === "across" ? "left" : "top"] = `${share * 100}%`);
  for (let n = 0; n * step < seconds.at(-1) - step / 4; n++) {
    place(element("span", { className: "tick" }, `${Number((n * step).toFixed(2))} s`), at(n * step));
  }
  if (padded) place(element("span", { className: "aside" }, "padding"), (edges.at(-2) + 1) / 2);
  return whole;
}

function loudness() {
  const { loudness: levels, seconds } = data.medium;
  const canvas = element("canvas", { className: "loudness", width: levels.length, height: 100, role: "img", ariaLabel: "Loudness" });
  canvas.style.width = `${timeAxis().at(seconds.at(-1)) * 100}%`;
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#8a949f";
  levels.forEach((level, x) => pen.fillRect(x, 100 - level, 1, level));
  return canvas;
}

function timeline() {
  const weights = table(state.layer, state.head);
  const { queries, rows } = weights;
  const { edges } = timeAxis();
  const square = state.kind === "encoder";
  const side = square ? ruler("down") : column(queries, "queries", "span");
  const axes = square ? { down: edges, across: edges } : { down: evenly(rows.length), across: edges, side };
  const area = rowCells(paintSound(rows), weights, axes);
  area.style.height = square ? "min(600px, 80vw)" : `calc(var(--cell) * ${rows.length})`;
  const top = ruler("across");
  top.prepend(loudness());
  scale((share) => share ** 2 * greatestHeard(rows), { beyond: data.medium.padded });
  return framed(element("div", { className: "heatmap timeline" }, element("div", { className: "corner" }), top, side, area), top, side);
}
