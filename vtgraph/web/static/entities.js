// Shows the entities, or one entity with its neighbours and its appearances.

import { get } from "./api.js";
import { clock, count, empty, failure, fill, h, shorten, svg } from "./dom.js";
import { PlayerPane, thumbnail } from "./moments.js";

const [NEIGHBOURS, AT_ONCE] = [12, 60];
const link = (id) => `#/entity/${id}`;
const extent = (entity) => `${count(entity.mentions, "event")} in ${count(entity.videos, "video")}`;

export async function entities({ signal }) {
  const list = h("div", { "aria-live": "polite" });
  const filter = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter", oninput: () => draw().catch(fail) });
  const fail = (error) => fill(list, failure(error));

  async function draw() {
    const matching = filter.value;
    const found = await get("/entities", { matching: matching.trim() }, signal);
    if (matching !== filter.value) return;
    const tile = (each) => h("li", {}, h("a.entity", { href: link(each.id) }, h("strong.name", {}, each.name), h("span.muted", {}, `${each.type} · ${extent(each)}`)));
    const none = matching ? empty("No entity fits", "Try a part of its name.") : empty("No entities yet", "They are found as videos are indexed.");
    fill(list, found.length ? h("ul.grid.tiles", {}, found.map(tile)) : none);
  }

  await draw();
  const about = h("div.grow", {}, h("h1", {}, "Entities"), h("p.muted", {}, "People, things and terms, the most mentioned first"));
  return { title: "Entities", content: [h("div.row.heading", {}, about, filter), list] };
}

export async function entity({ id, signal }) {
  const found = await get(`/entities/${id}`, {}, signal);
  const pane = new PlayerPane(signal);
  const also = found.aliases.length ? ` · also ${found.aliases.join(", ")}` : "";
  const appearances = h("ol.moments.small");
  const more = h("button", { onclick: showMore }, "Show more");

  function showMore() {
    const shown = appearances.children.length;
    appearances.append(...found.timeline.slice(shown, shown + AT_ONCE).map((each) => appearance(pane, each)));
    more.hidden = appearances.children.length === found.timeline.length;
  }

  showMore();
  const content = pane.beside(
    h("div.heading", {}, h("h1", {}, found.name), h("p.muted", {}, `${found.type} · ${extent(found)}${also}`)),
    found.description && h("p", {}, found.description),
    h("h2", {}, "Neighbours"),
    found.relations.length ? neighbours(found) : h("p.muted", {}, "Nothing is related to it."),
    h("h2", {}, "Appearances"),
    appearances,
    more,
  );
  return { title: found.name, content };
}

function appearance(pane, each) {
  const about = h("span.about", {}, h("strong.name", {}, each.video), h("span.words", {}, each.description || each.name));
  return h("li", {}, pane.link("a.moment", each, thumbnail(each.video_id, each.start, clock(each.start)), about));
}

/** Draws the entity's neighbours in a ring, with an arrow for each relation that has a direction. */
function neighbours({ id, name, relations }) {
  const others = new Map();
  for (const relation of relations) {
    const isOutward = relation.source_id === id;
    const [key, other] = isOutward ? [relation.target_id, relation.target] : [relation.source_id, relation.source];
    if (!others.has(key) && others.size < NEIGHBOURS) others.set(key, { key, other, isOutward, relation });
  }
  const heaviest = Math.max(1, ...relations.map((relation) => relation.weight));
  const spokes = [...others.values()].map(({ key, other, isOutward, relation }, place) => {
    const angle = (2 * Math.PI * (place + 0.5)) / others.size - Math.PI / 2 + (others.size === 1 ? -Math.PI / 2 : 0);
    const at = (share) => [205 * share * Math.cos(angle), 140 * share * Math.sin(angle)];
    const [[x, y], near, far] = [at(1), at(0.14), at(0.92)];
    const [[x1, y1], [x2, y2]] = isOutward ? [near, far] : [far, near];
    const [isLoose, type] = [relation.type === "occurs_with", relation.type.replaceAll("_", " ")];
    const line = { x1, y1, x2, y2, "stroke-width": 1 + (2 * relation.weight) / heaviest };
    const label = { x, y: y + (y < -1 ? -15 : 26) };
    return svg(
      "a",
      { href: link(key), "aria-label": `${relation.source} ${type} ${relation.target}` },
      svg("title", {}, `${relation.source} ${type} ${relation.target}. ${relation.description}`),
      svg("line", { ...line, "stroke-dasharray": relation.inferred && "4 4", "marker-end": !isLoose && "url(#arrow)" }),
      !isLoose && svg("text", { class: "type", x: at(0.58)[0], y: at(0.58)[1] }, shorten(type, 16)),
      svg("circle", { cx: x, cy: y, r: 8 }),
      svg("text", label, shorten(other, 18)),
    );
  });
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerUnits: "userSpaceOnUse", markerWidth: 10, markerHeight: 10, orient: "auto" };
  return svg(
    "svg",
    { class: "graph", viewBox: others.size > 2 ? "-300 -180 600 360" : "-300 -55 600 110", role: "group", "aria-label": `The neighbours of ${name}` },
    svg("marker", arrow, svg("path", { d: "M0 0 8 4 0 8z" })),
    spokes,
    svg("circle", { class: "centre", r: 15 }),
    svg("text", { class: "centre", y: 35 }, shorten(name, 26)),
  );
}
