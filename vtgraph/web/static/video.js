// Shows one video's player, its timeline, the Cards of the moment, and its transcript.

import { get, momentLink } from "./api.js";
import { clock, count, failure, fill, h, loading, indexAt, span } from "./dom.js";
import { isPlainClick, thumbnail } from "./moments.js";
import { Player } from "./player.js";
import { transcript } from "./transcript.js";

const LEVELS = { 1: "Scene", 2: "Event", 3: "Frame" };

export async function video({ id, parameters, signal }) {
  const read = (path) => get(`/videos/${id}${path}`, {}, signal);
  const speech = read("/transcript").catch((error) => error);
  const [playback, outline] = await Promise.all([read(""), read("/outline")]);
  const { video } = playback;
  const player = new Player(playback, signal);
  const goTo = (time) => {
    history.replaceState(null, "", momentLink(id, time));
    player.seek(time, true);
  };
  const said = h("section.transcript", { "aria-label": "Transcript" }, loading());
  const showSpeech = (found) => fill(said, found instanceof Error ? failure(found) : transcript(found, player, goTo));

  const copy = h("button", { "aria-live": "polite" }, "Copy link to this moment");
  copy.addEventListener("click", async () => {
    history.replaceState(null, "", momentLink(id, player.time));
    const [label, done] = [copy.textContent, await navigator.clipboard.writeText(location.href).then(() => "Copied", () => "It is in the address bar")];
    if (label === done) return;
    copy.textContent = done;
    setTimeout(() => (copy.textContent = label), 1500);
  });
  const facts = [clock(video.duration), count(video.events, "event"), count(video.frames, "frame"), video.author, video.recorded];
  const source = video.url && h("a.button", { href: video.url, rel: "noreferrer", target: "_blank" }, "Source");
  const content = [
    h("div.row.heading", {}, h("div.grow", {}, h("h1", { title: video.name }, video.title ?? video.name), h("p.muted", {}, facts.filter(Boolean).join(" · "))), source, copy),
    h("div.watch", {}, player.element, said, tree(outline, player, goTo, signal)),
  ];
  const start = Number(parameters.get("t")) || 0;
  const shown = () => {
    player.seek(start, false);
    speech.then(showSpeech);
  };
  return { title: video.name, content, shown };
}

/** Draws three rows and their Cards. Each row has the children of the node playing in the row above. */
function tree(outline, player, goTo, signal) {
  if (!outline.length) return h("p.tree.muted", {}, "This video has no scenes yet.");
  const [scenes, events] = [1, 2].map((level) => outline.filter((node) => node.level === level));
  const rows = [1, 2, 3].map((level) => h(`div.track.level-${level}`, { role: "group", "aria-label": `${LEVELS[level]}s` }));
  const cards = [3, 2, 1].map((level) => h(`article.card.level-${level}`, { hidden: true }));
  const [current, loaded] = [[], new Map()];

  function show(level, nodes, time) {
    const node = nodes[Math.max(indexAt(nodes, time), 0)];
    const [row, key] = [rows[level - 1], nodes[0]?.id ?? ""];
    if (row.dataset.first !== key) fill(row, nodes.map((each) => block(each, player.video.id, goTo)));
    row.dataset.first = key;
    row.parentElement.hidden = !nodes.length;
    nodes.forEach((each, place) => {
      row.children[place].ariaCurrent = each === node ? "true" : null;
      row.children[place].tabIndex = each === node ? 0 : -1;
    });
    const marked = row.querySelector("[aria-current]");
    if (marked && current[level] !== node) row.scrollLeft = marked.offsetLeft - row.clientWidth / 2;
    current[level] = node;
    return node;
  }

  async function follow() {
    const scene = show(1, scenes, player.time);
    const own = events.filter((event) => event.start >= scene.start && event.start < scene.end);
    const event = show(2, own, player.time);
    if (!loaded.has(scene)) loaded.set(scene, get(`/nodes/${scene.id}`, {}, signal));
    const whole = await loaded.get(scene).catch((error) => {
      loaded.delete(scene);
      cards[0].hidden = cards[0].node = false;
      fill(cards[0], failure(error, follow));
    });
    if (!whole || current[2] !== event) return;
    const withCard = whole.children.find((child) => child.id === event?.id);
    const frame = show(3, withCard?.children ?? [], player.time);
    [frame, withCard, whole].forEach((node, place) => drawCard(cards[place], node));
  }

  player.addEventListener("time", follow);
  const labelled = rows.map((row, place) => h("div.lane", {}, h("span.muted", {}, `${LEVELS[place + 1]}s`), row));
  return h("div.tree", {}, h("div.timeline", { onkeydown: moveFocus }, labelled), h("div.cards", {}, cards));
}

function block(node, videoId, goTo) {
  const summary = node.summary ?? node.card?.frame_summary ?? "";
  const time = node.timestamp ?? node.start;
  const onclick = (event) => isPlainClick(event) && (event.preventDefault(), goTo(time));
  const attributes = { href: momentLink(videoId, time), title: [span(node), node.title, summary].filter(Boolean).join("\n"), onclick };
  if (node.level === 3) return h("a", attributes, thumbnail(videoId, time, clock(time), 200));
  return h("a", { ...attributes, style: { flexGrow: node.end - node.start } }, h("b", {}, clock(time)), ` ${node.title || summary}`);
}

function moveFocus(event) {
  const side = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
  if (!side) return;
  event.preventDefault();
  event.target[side]?.focus();
}

function drawCard(element, node) {
  if (element.node === node) return;
  Object.assign(element, { node, hidden: !node });
  if (!node) return;
  const { visual_attributes, title, ...card } = node.card;
  const [[, summary], ...rest] = Object.entries({ ...card, ...visual_attributes });
  const struck = Object.values(node.unsupported).flat();
  const fields = [...rest, ["unsupported", struck]].filter(([, value]) => asLine(value));
  const by = [node.card_model?.split("/").pop(), node.stale && "stale"].filter(Boolean).join(", ");
  fill(
    element,
    h("h2", {}, LEVELS[node.level], h("span.muted", {}, ` ${span(node)}`)),
    title ? h("p", {}, h("b", {}, title)) : [],
    h("p", {}, summary || "It has no Card yet."),
    h("dl", {}, fields.map(([name, value]) => [h("dt", {}, name.replaceAll("_", " ")), h("dd", {}, asLine(value))])),
    h("p.muted.origin", {}, [node.id, by].filter(Boolean).join(" · ")),
  );
}

const asLine = (value) => (value && typeof value === "object" ? Object.values(value).map(asLine).join(" · ") : String(value ?? ""));
