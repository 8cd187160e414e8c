// The ways to draw a table of weights.
const ROW = 24; // pixels, as in page.css
const FAINTEST_LINE = 0.02;
const ABOUT = {
  encoder: "Where each word of the input looks in the input.",
  decoder: "Where each word looks among the words so far.",
  cross: "Where the model looks in the input as it writes each word.",
  "picture encoder": "Where the class token looks in the picture.",
  "sound encoder": "Where each moment of the sound looks in the sound.",
  "sound cross": "Where the model listens as it writes each word.",
};
const about = () => ABOUT[`${medium() ?? ""} ${state.kind}`.trim()];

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
    if (current < 0) return say(`${about()} Point at one on the left, or reach it with Tab and the arrows.`);
    say(`“${queries.labels[current]}” ${looksAt(rows[current], keys)}`);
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
  const grid = cells(paint(rows), "Heat map", evenly(rows.length), evenly(keys.labels.length), (query, key) => {
    mark(side, query);
    mark(top, key);
    say(`“${queries.labels[query]}” looks at “${keys.labels[key]}” ${percent(rows[query][key])}`);
  });
  Object.assign(grid.style, { width: `${cell * keys.labels.length}px`, height: `${cell * rows.length}px` });
  say(`${about()} A row is the word that looks, and a stronger colour is more weight.`);
  const whole = element("div", { className: "heatmap" }, top, side, grid);
  whole.style.setProperty("--cell", `${cell}px`);
  return whole;
}

function overview() {
  const { roles } = data.maps[state.kind];
  const small = { picture: (rows) => overlay(rows[0]), sound: paintSound }[medium()] ?? paint;
  const grid = roles.map((heads, layer) =>
    heads.map((role, head) => {
      const button = element("button", { ariaLabel: `Layer ${layer}, head ${head}: ${role}` }, small(table(layer, head).rows), role);
      button.onclick = () => {
        change({ layer, head, view: medium() ? "heatmap" : "lines" });
        byId("head").focus();
      };
      return button;
    }),
  );
  withArrows(grid);
  const named = medium() === "picture" ? "its patches look" : `most of its weight goes in this ${medium() ?? "text"}`;
  say(`${about()} Each head is named after where ${named}. Choose one to open it.`);
  const heading = (text, scope) => element("th", { textContent: text, scope });
  const top = element("tr", {}, element("td"), ...roles[0].map((_, head) => heading(`head ${head}`, "col")));
  const rows = grid.map((buttons, layer) =>
    element("tr", {}, heading(`layer ${layer}`, "row"), ...buttons.map((button) => element("td", {}, button))),
  );
  const whole = element("table", { className: "overview" }, top, ...rows);
  whole.style.setProperty("--heads", roles[0].length);
  return whole;
}
