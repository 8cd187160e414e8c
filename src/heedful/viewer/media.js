// The heat map's other two forms: patches over a picture, and a sound along its time.
const GLOW = "255 196 0";
const PADDING_SHARE = 0.04; // of a time axis

function overlay(row) {
  const { url, grid, aspect } = data.medium;
  // A few patches draw many times the weight of any other, and would leave the rest blank. As in figures.py.
  const sorted = row.slice(1).sort();
  const [least, most] = [sorted[0], Math.max(sorted[Math.floor((sorted.length - 1) * 0.95)], sorted.at(-1) / 5)];
  const opacity = (weight) => 0.85 * Math.min(1, (weight - least) / (most - least || 1));
  const rows = Array.from({ length: grid }, (_, i) => row.subarray(1 + i * grid, 1 + (i + 1) * grid));
  const glow = paint(rows, opacity, GLOW);
  const whole = element("div", { className: "overlay" }, element("img", { src: url, alt: "" }), glow);
  whole.style.aspectRatio = aspect;
  return whole;
}

function patches() {
  const { keys, rows } = table(state.layer, state.head);
  const { url, grid, aspect } = data.medium;
  const drawing = overlay(rows[0]);
  const draw = (query) => drawing.lastChild.replaceWith(overlay(rows[query]).lastChild);
  const area = cells(drawing, "Patches", evenly(grid), evenly(grid), (row, place) => {
    const query = 1 + row * grid + place;
    draw(query);
    say(`“${keys.labels[query]}” ${looksAt(rows[query], keys)}`);
  });

  function rest() {
    draw(0);
    area.querySelector(".cursor").hidden = true;
    say(`${about()} It keeps ${percent(rows[0][0])} for itself. Point at a patch, or use Tab and the arrows.`);
  }

  area.onblur = rest;
  area.onpointerleave = ({ pointerType }) => pointerType === "touch" || rest(); // a finger leaves as soon as it lifts
  area.addEventListener("keydown", ({ key }) => key === "Escape" && rest());
  area.style.width = `${Math.min(640, 520 * aspect)}px`;
  rest();
  return element("div", { className: "patches" }, area, element("img", { src: url, alt: "The picture in colour" }));
}

// The weights with the padding's column, and its row if it has one, repeated until they are wide enough to see.
function paintSound(rows) {
  const { stretches, span } = timeAxis();
  const widened = (items) => Array.from({ length: span }, (_, i) => items[Math.min(i, stretches)]);
  const square = state.kind === "encoder";
  // Weight is spread thin over so many stretches, so the strongest colour goes to the greatest outside the padding.
  const most = Math.max(...(square ? rows.slice(0, stretches) : rows).map((row) => Math.max(...row.subarray(0, stretches)))) || 1;
  return paint((square ? widened(rows) : rows).map(widened), (weight) => Math.sqrt(weight / most));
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
  const { queries, keys, rows } = table(state.layer, state.head);
  const { edges } = timeAxis();
  const square = state.kind === "encoder";
  const side = square ? ruler("down") : column(queries, "queries", "span");
  const area = cells(paintSound(rows), "Heat map", square ? edges : evenly(rows.length), edges, (query, key) => {
    if (!square) mark(side, query);
    say(`“${queries.labels[query]}” looks at “${keys.labels[key]}” ${percent(rows[query][key])}`);
  });
  area.style.height = square ? "min(600px, 80vw)" : `calc(var(--cell) * ${rows.length})`;
  const top = ruler("across");
  top.prepend(loudness());
  say(`${about()} Time runs to the right, under the loudness. A stronger colour is more weight.`);
  return element("div", { className: "heatmap timeline" }, top, side, area);
}
