// What the views are made of. The user's text only ever reaches the page as textContent.
const byId = (id) => document.getElementById(id);
const ink = () => getComputedStyle(document.documentElement).getPropertyValue("--ink").trim();
const say = (text) => (byId("readout").textContent = text);
const moveOf = (event) => ({ ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] })[event.key];
const evenly = (count) => Array.from({ length: count + 1 }, (_, i) => i / count);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function column(axis, className, tag) {
  const tokens = axis.labels.map((label, i) => {
    const title = axis.isInput[i] ? label : `${label}: ${meaningOf(label)}`;
    return element(tag, { className: axis.isInput[i] ? "token" : "token aside", textContent: label, title });
  });
  return element("div", { className }, ...tokens);
}

function mark(tokens, current, name = "current") {
  [...tokens.children].forEach((token, i) => token.classList.toggle(name, i === current));
}

// A grid of buttons is one stop for the Tab key, and the arrows move within it.
function withArrows(grid, first = grid[0][0], arrived = () => {}) {
  const rove = (to) => grid.flat().forEach((button) => (button.tabIndex = button === to ? 0 : -1));
  rove(first);
  grid.forEach((buttons, row) =>
    buttons.forEach((button, place) => {
      button.addEventListener("focus", () => rove(button));
      button.addEventListener("keydown", (event) => {
        const move = moveOf(event);
        if (!move) return;
        event.preventDefault();
        const nextRow = clamp(row + move[0], grid.length);
        grid[nextRow][clamp(place + move[1], buttons.length)].focus();
        arrived(nextRow);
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

// One row of weights, where the whole height is `most`.
function bars(row, most = 1) {
  const levels = Array.from({ length: 50 }, (_, level) => row.map((weight) => (50 * weight) / most - (49 - level)));
  return paint(levels, (share) => share);
}

// The colour scale. `weightAt` takes a share of the way from no colour to full colour.
function scale(weightAt = (share) => share ** 2, { beyond = false, className = "" } = {}) {
  const ticks = [0, 0.5, 1].map((share) => element("span", {}, percent(weightAt(share)) + (beyond && share === 1 ? "+" : "")));
  byId("scale").className = className;
  byId("scale").replaceChildren(...ticks);
}

// A drawing with a cursor that follows the pointer and the arrows. `down` and `across` are the cells' edges, from 0 to 1.
// `show` gets each cell that the cursor comes to, and may give a short label for it. `pick` gets one that was chosen.
function cells(drawing, { name, down, across, start = [0, 0], show, pick, rest }) {
  const tip = element("span", { className: "tip" });
  const cursor = element("div", { className: "cursor", hidden: true }, tip);
  const whole = element("div", { className: "cells", tabIndex: 0, role: "application" }, drawing, cursor);
  whole.ariaLabel = `${name}. The arrows move from cell to cell.`;
  let [row, place] = start;

  function go(...to) {
    [row, place] = [clamp(to[0], down.length - 1), clamp(to[1], across.length - 1)];
    const sides = [down[row], 1 - across[place + 1], 1 - down[row + 1], across[place]];
    cursor.style.inset = sides.map((share) => `${share * 100}%`).join(" ");
    cursor.hidden = false;
    tip.textContent = show(row, place) ?? "";
    tip.classList.toggle("before", across[place] > 0.5);
  }

  function leave() {
    cursor.hidden = true;
    rest();
  }

  whole.onpointermove = whole.onpointerdown = ({ clientX, clientY }) => {
    const { top, left, width, height } = whole.getBoundingClientRect();
    const within = (edges, share) => edges.findLastIndex((edge) => edge <= share);
    go(within(down, (clientY - top) / height), within(across, (clientX - left) / width));
  };
  whole.onclick = () => pick(row, place);
  whole.onpointerleave = ({ pointerType }) => pointerType === "touch" || leave(); // a finger leaves as soon as it lifts
  whole.onblur = leave;
  whole.onfocus = () => {
    go(row, place);
    if (whole.matches(":focus-visible")) cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  whole.onkeydown = (event) => {
    const move = event.key === "Enter" ? [0, 0] : moveOf(event);
    if (!move) return;
    event.preventDefault();
    go(row + move[0], place + move[1]);
    pick(row, place);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  return whole;
}

// Cells whose rows are the queries. The chosen one has a band around it.
function rowCells(drawing, weights, { down, across, side, top }) {
  const band = element("div", { className: "band" });

  function showChosen() {
    const query = chosenRow();
    band.hidden = query === null;
    if (query !== null) band.style.inset = `${down[query] * 100}% 0 ${(1 - down[query + 1]) * 100}%`;
    if (side) mark(side, query, "chosen");
  }

  function point(query, key) {
    if (side) mark(side, query);
    if (top) mark(top, key);
  }

  function show(query, key) {
    point(query, key);
    say(oneCell(weights, query, key));
    return percent(weights.rows[query][key]);
  }

  function rest() {
    point(null, null);
    say(chosenRow() === null ? `${about()} Point at a cell, or choose its row.` : looksAt(weights, chosenRow()));
  }

  const pick = (query) => (choose(query), showChosen());
  const whole = cells(drawing, { name: "Heat map", down, across, start: [chosenRow() ?? 0, 0], show, pick, rest });
  drawing.after(band);
  showChosen();
  rest();
  return whole;
}
