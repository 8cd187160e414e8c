// Users' text enters the page through textContent and text nodes, and never as markup.
export const $ = (id) => document.getElementById(id);

export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const stamp = (template) => $(template).content.firstElementChild.cloneNode(true);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;

// With no share, the bar shows only that work goes on.
export function setProgress(bar, share) {
  if (share) bar.value = share;
  else bar.removeAttribute("value");
}

// The item that an arrow, Home or End leads to, if the key is one of those.
export function stepped(items, current, key) {
  const place = items.indexOf(current);
  const places = { ArrowLeft: place - 1, ArrowUp: place - 1, ArrowRight: place + 1, ArrowDown: place + 1, Home: 0, End: items.length - 1 };
  return key in places ? (items[places[key]] ?? current) : undefined;
}

// A browser may forbid storage, and then the page only forgets.
export function recall(name, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(`heedful.${name}`));
  } catch {
    return null;
  }
}

export function keep(name, value, storage = "localStorage") {
  try {
    window[storage].setItem(`heedful.${name}`, JSON.stringify(value));
  } catch {}
}
