// Shows the results of a search by words or by an image.

import { get, post, withQuery } from "./api.js";
import { count, empty, h, span } from "./dom.js";
import { PlayerPane, thumbnail } from "./moments.js";

const WHY = {
  speech: "meaning of the speech",
  keywords: "the words",
  image: "the picture",
  cards: "its description",
  graph: "an entity",
  motion: "what comes and goes",
  sound: "the sound",
};
const [FIRST, MOST, SHOWN_CHARACTERS] = [10, 80, 320];
const images = [];

/** Returns the link to the image's results, which lasts as long as this tab. */
export const searchByImage = (file) => `#/search?image=${images.push(file) - 1}`;

export async function search({ parameters, signal }) {
  const given = Object.fromEntries(parameters);
  const [image, k] = [images[given.image], +given.k || FIRST];
  if (!image && !given.q) {
    return { title: "Search", content: empty("Search the library", "Type above, or drop an image on the page.") };
  }
  const query = { q: given.q, k, video: given.video };
  const hits = await (image ? post("/search", { query, body: image, signal }) : get("/search", query, signal));
  const title = image ? "Moments like this image" : given.q;
  if (!hits.length) return { title, content: empty("Nothing found", "Try other words, or add more videos.") };

  const pane = new PlayerPane(signal);
  const allWeak = hits.every((hit) => hit.weak);
  const example = image && h("img.example", { alt: "The example", src: URL.createObjectURL(image) });
  const lead = allWeak ? "Nothing matches well. These are the closest." : count(hits.length, "moment");
  const more = hits.length === k && k < MOST && withQuery("#/search", { ...given, k: 2 * k });
  const content = pane.beside(
    h("div.row.heading", {}, example, h("div.grow", {}, h("h1", {}, title), h("p.muted", {}, lead))),
    h("ol.moments", {}, hits.map((hit) => h("li", {}, result(pane, hit, hit.weak && !allWeak)))),
    more && h("div.state", {}, h("a.button", { href: more }, "Show more")),
  );
  return { title, content };
}

function result(pane, hit, isWeak) {
  const hasWords = hit.words.some(([, isMatch]) => isMatch);
  const why = (channel) => (channel === "keywords" && !hasWords ? "words nearby" : WHY[channel]);
  return pane.link(
    "a.moment",
    hit,
    thumbnail(hit.video_id, hit.peak, span(hit)),
    h(
      "span.about",
      {},
      h("strong.name", { title: hit.video }, hit.title ?? hit.video),
      h("span.words", {}, excerpt(hit.words)),
      h(
        "span.chips",
        {},
        h("span.muted", {}, isWeak ? "Weak match by" : "Matched by"),
        hit.speakers.map((name) => h("span.chip", {}, name)),
        hit.channels.map((channel) => h("span.chip", {}, why(channel))),
      ),
    ),
  );
}

/** Cuts a long text to begin a little before its first matched word. */
function excerpt(words) {
  const isLong = words.reduce((sum, [text]) => sum + text.length, 0) > SHOWN_CHARACTERS;
  return words.map(([text, isMatch], place) => {
    if (isMatch) return h("mark", {}, text);
    const isLead = isLong && place === 0 && words.length > 1 && text.length > 90;
    return isLead ? `…${text.slice(-80).replace(/^\S{0,15} /, "")}` : text;
  });
}
