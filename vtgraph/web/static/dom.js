// Builds elements. Strings only ever become text nodes, so nothing from a video can be markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child));
}

/** Returns a new element, as in h("a.button", {href}, "text"). */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return filled(node, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  sound: "M4 9v6h4l5 4V5L8 9zM16 8.5a5 5 0 0 1 0 7l1.3 1.3a7 7 0 0 0 0-9.6z",
  muted: "M4 9v6h4l5 4V5L8 9zM15 11h6v2h-6z",
  full: "M4 4h6v2H6v4H4zM14 4h6v6h-2V6h-4zM4 14h2v4h4v2H4zM18 14h2v6h-6v-2h4z",
  words: "M4 6h16v2H4zM4 11h16v2H4zM4 16h10v2H4z",
};

export const icon = (name) =>
  svg("svg", { viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export function clock(time) {
  const [hours, minutes, seconds] = [time / 3600, (time / 60) % 60, time % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(seconds)}` : `${minutes}:${two(seconds)}`;
}

export const span = ({ start, end }) => `${clock(start)}–${clock(Math.round(end))}`;
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** Returns the index of the last item that starts by this time, or -1. */
export function indexAt(items, time, startOf = (item) => item.start) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (startOf(items[middle]) <= time + 0.02) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export const loading = (text = "Loading") => h("div.state", { role: "status" }, h("span.spinner"), text);

export const empty = (title, text, ...more) => h("div.state", {}, h("h2", {}, title), h("p", {}, text), more);

export function failure(error, retry) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h("div.state.error", { role: "alert" }, h("h2", {}, "That did not work"), h("p", {}, error.message), again);
}

export function pickFiles(options, then) {
  const input = h("input", { type: "file", ...options, onchange: () => then([...input.files]) });
  input.click();
}
