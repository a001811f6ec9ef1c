// Draws a transcript that follows playback. Its lines are made a block at a time, as they come into view.

import { momentLink } from "./api.js";
import { clock, fill, h, indexAt } from "./dom.js";
import { isPlainClick } from "./moments.js";

const BLOCK = 50;
const READING_SECONDS = 4;

export function transcript(sentences, player, goTo) {
  if (!sentences.length) return h("p.state", {}, "Nothing is said in this video.");
  const list = h("div.lines", { onkeydown });
  const inView = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && drawn(blocks.indexOf(entry.target))),
    { root: list, rootMargin: "400px" },
  );
  const blocks = Array.from({ length: Math.ceil(sentences.length / BLOCK) }, () => h("div.block"));
  let [current, scrolledAt] = [undefined, -Infinity];

  function drawn(number) {
    const block = blocks[number];
    if (!block.firstChild) fill(block, sentences.slice(number * BLOCK, (number + 1) * BLOCK).map(line));
    return block;
  }

  function line([start, , text, speaker], place, block) {
    const name = speaker && speaker !== block[place - 1]?.[3] && h("strong", {}, `${speaker}: `);
    const onclick = (event) => isPlainClick(event) && (event.preventDefault(), goTo(start));
    const attributes = { href: momentLink(player.video.id, start), tabindex: -1, onclick };
    return h("a", attributes, h("span.time", {}, clock(start)), h("span", { dir: "auto" }, name, text));
  }

  const lineAt = (place) => drawn(Math.floor(place / BLOCK)).children[place % BLOCK];

  function follow() {
    const next = lineAt(Math.max(indexAt(sentences, player.time, ([start]) => start), 0));
    if (next === current) return;
    if (current) Object.assign(current, { ariaCurrent: null, tabIndex: -1 });
    current = Object.assign(next, { ariaCurrent: "true", tabIndex: 0 });
    const isReading = performance.now() - scrolledAt < READING_SECONDS * 1000;
    if (!isReading) list.scrollTop = current.offsetTop - list.clientHeight / 3;
  }

  function onkeydown(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const block = event.target.parentElement;
    const place = blocks.indexOf(block) * BLOCK + [...block.children].indexOf(event.target) + step;
    if (!sentences[place]) return;
    event.preventDefault();
    scrolledAt = performance.now();
    lineAt(place).focus();
  }

  for (const name of ["wheel", "touchmove"]) {
    list.addEventListener(name, () => (scrolledAt = performance.now()), { passive: true });
  }
  fill(list, blocks);
  blocks.forEach((block) => inView.observe(block));
  player.addEventListener("time", follow);
  queueMicrotask(follow); // once it is on the page, and has a size
  return list;
}
