// The ways to draw a table of weights.
const ROW = 26; // pixels, as in page.css
const FAINTEST_LINE = 0.02;
const CELLS = { least: 18, most: 34 }; // pixels

function lines() {
  const weights = table(state.layer, state.head);
  const { queries, keys, rows } = weights;
  const [left, right] = [column(queries, "queries", "button"), column(keys, "keys", "span")];
  const buttons = [...left.children];
  const [width, height] = [280, ROW * Math.max(rows.length, keys.labels.length)];
  const sharpness = height > 4000 ? 1 : devicePixelRatio;
  const canvas = element("canvas", { width: width * sharpness, height: height * sharpness, ariaHidden: "true" });
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(sharpness, sharpness);
  pen.strokeStyle = `rgb(${ink()})`;

  function show(current = chosenRow()) {
    pen.clearRect(0, 0, width, height);
    pen.lineWidth = current === null ? 1.5 : 3;
    for (const query of current === null ? rows.keys() : [current]) {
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
    mark(left, chosenRow(), "chosen");
    buttons.forEach((button, query) => (button.ariaPressed = query === chosenRow()));
    [...right.children].forEach((token, key) => token.style.setProperty("--weight", current === null ? 0 : rows[current][key]));
    say(current === null ? `${about()} Point at one on the left, or choose it.` : looksAt(weights, current));
  }

  const pick = (query) => (choose(query), show());
  buttons.forEach((button, query) => {
    button.onpointerenter = button.onfocus = () => show(query);
    button.onclick = () => pick(query === chosenRow() ? null : query);
  });
  left.onpointerleave = () => show();
  left.addEventListener("focusout", (event) => left.contains(event.relatedTarget) || show());
  withArrows(buttons.map((button) => [button]), buttons[chosenRow() ?? 0], pick);
  scale((share) => share);
  show();
  return element("div", { className: "lines" }, left, canvas, right);
}

// It scrolls within its frame, where the labels stay at the edges.
function heatmap() {
  const weights = table(state.layer, state.head);
  const [side, top] = [column(weights.queries, "queries", "span"), column(weights.keys, "keys", "span")];
  const [rows, columns] = [side.children.length, top.children.length];
  const cell = Math.max(CELLS.least, Math.min(CELLS.most, Math.floor((byId("stage").clientWidth - 130) / columns)));
  const grid = rowCells(paint(weights.rows), weights, { down: evenly(rows), across: evenly(columns), side, top });
  Object.assign(grid.style, { width: `${cell * columns}px`, height: `${cell * rows}px` });
  const whole = element("div", { className: "heatmap" }, element("div", { className: "corner" }), top, side, grid);
  whole.style.setProperty("--cell", `${cell}px`);
  scale();
  return framed(whole, top, side);
}

function framed(drawing, top, side) {
  const frame = element("div", { className: "frame", tabIndex: -1 }, drawing);
  const clearOfLabels = () => (frame.style.scrollPadding = `${top.offsetHeight + 4}px 4px 4px ${side.offsetWidth + 4}px`);
  new ResizeObserver(clearOfLabels).observe(drawing);
  return frame;
}

function thumbnail(layer, head) {
  const query = chosenRow();
  if (medium() === "picture") return overlay(table(layer, head, query ?? 0).rows[query ?? 0]);
  const { rows } = table(layer, head, query);
  if (query !== null) return bars(rows[query], medium() ? Math.max(...rows[query]) : 1);
  return medium() ? paintSound(rows) : paint(rows);
}

function overview() {
  const { roles, queries } = currentMap();
  const grid = roles.map((heads, layer) =>
    heads.map((_, head) => {
      const text = caption(layer, head);
      const button = element("button", { ariaLabel: `Layer ${layer}, head ${head}: ${text}` }, thumbnail(layer, head), text);
      button.classList.toggle("chosen", layer === state.layer && head === state.head);
      button.onclick = () => {
        change({ layer, head, view: medium() ? "heatmap" : "lines" });
        byId("head").focus();
      };
      return button;
    }),
  );
  withArrows(grid, grid[state.layer][state.head ?? 0]);
  const word = chosenRow() === null ? null : quoted(inUnits(queries).labels[chosenRow()]);
  say(`${word ? `Where ${word} looks in each head.` : about()} Choose a head to open it.`);
  if (word || medium()) byId("scale").replaceChildren(); // bars need none, and each picture or sound has its own
  else scale();
  const heading = (text, scope) => element("th", { textContent: text, scope });
  const top = element("tr", {}, element("td"), ...roles[0].map((_, head) => heading(`head ${head}`, "col")));
  const rows = grid.map((buttons, layer) =>
    element("tr", {}, heading(`layer ${layer}`, "row"), ...buttons.map((button) => element("td", {}, button))),
  );
  const whole = element("table", { className: "overview" }, top, ...rows);
  whole.style.setProperty("--heads", roles[0].length);
  return framed(whole, top, rows[0].firstChild);
}
