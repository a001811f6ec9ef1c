// Shows the library's videos and what is being indexed, and uploads files.

import { get, momentLink, post, upload } from "./api.js";
import { clock, count, empty, fill, h, pickFiles } from "./dom.js";
import { thumbnail } from "./moments.js";

const STATES = { new: "Not searchable yet", speech: "Speech only so far", frames: "Cards to come" };
const AT_ONCE = 120;
const uploads = [];
const dismissed = new Set();
let changed = () => {};

export async function addFiles(files) {
  const batch = { names: files.map((file) => file.name), state: "working", messages: [] };
  const lot = crypto.randomUUID().replaceAll("-", "").slice(0, 12);
  uploads.push(batch);
  let sent = 0;
  for (const file of files) {
    const onShare = (share) => {
      Object.assign(batch, { doing: `Copying ${file.name}`, share });
      changed();
    };
    await upload(`/uploads/${lot}`, file, onShare).then(() => sent++, (error) => batch.messages.push(error.message));
  }
  if (sent) await post(`/uploads/${lot}`).catch((error) => batch.messages.push(error.message));
  batch.state = batch.messages.length ? "failed" : "done";
  changed(true);
}

export async function library({ signal }) {
  let contents = await get("/library", {}, signal);
  let [listed, freshUntil, shownAs, timer] = [AT_ONCE, 0];
  const [summary, work, grid] = [h("p.muted"), h("div.work", { "aria-live": "polite" }), h("div")];
  const filter = h("input", { type: "search", placeholder: "Filter by name or tag", "aria-label": "Filter", oninput: draw });
  const add = () => h("button.primary", { onclick: () => pickFiles({ multiple: true }, addFiles) }, "Add files");

  function draw() {
    const { videos, additions } = contents;
    const hours = videos.reduce((sum, video) => sum + video.duration, 0);
    summary.textContent = `${contents.name} · ${count(videos.length, "video")} · ${clock(hours)}`;
    const entries = [...additions.map((each, i) => [`a${i}`, each]), ...uploads.map((each, i) => [`s${i}`, each])];
    fill(work, entries.filter(([key]) => !dismissed.has(key)).map(([key, each]) => progress(each, key, draw)));
    filter.hidden = videos.length < 8;

    const words = filter.value.trim().toLowerCase();
    const fitting = videos.filter((video) => [video.name, video.title, ...video.tags].join(" ").toLowerCase().includes(words));
    const isBusy = additions.some(isOpen);
    // Drawing the same cards again would take the focus from one of them.
    if (shownAs === (shownAs = JSON.stringify([fitting.slice(0, listed), fitting.length, isBusy, words]))) return;
    const more = h("button", { onclick: () => ((listed += AT_ONCE), draw()) }, "Show more");
    fill(
      grid,
      h("ul.grid", {}, fitting.slice(0, listed).map((video) => card(video, isBusy))),
      fitting.length > listed && h("div.state", {}, more),
      !videos.length && empty("No videos yet", "Drop videos, audio or subtitle files here. Large ones are better added with vtgraph add, which makes no copy.", add()),
      videos.length && !fitting.length && empty("No video fits", "Try another part of its name."),
    );
  }

  async function refresh(isDue) {
    clearTimeout(timer);
    const additions = await get("/additions", {}, signal).catch(() => contents.additions);
    const asked = performance.now();
    if (isDue || asked > freshUntil || additions.filter(isOpen).length !== contents.additions.filter(isOpen).length) {
      contents = await get("/library", {}, signal).catch(() => contents);
      freshUntil = asked + 20 * (performance.now() - asked); // a large library's list must leave time for indexing
    } else contents.additions = additions;
    if (signal.aborted) return;
    draw();
    wait();
  }

  function wait() {
    clearTimeout(timer);
    const isUnfinished = contents.videos.some((video) => video.state !== "complete");
    timer = setTimeout(refresh, contents.additions.some(isOpen) ? 700 : isUnfinished ? 5000 : 30000);
  }

  changed = (onServer) => signal.aborted || (onServer ? refresh(true) : draw());
  draw();
  wait();
  const heading = h("div.row.heading", {}, h("div.grow", {}, h("h1", {}, "Library"), summary), filter, add());
  return { title: "Library", content: [heading, work, grid] };
}

const isOpen = ({ state }) => state === "waiting" || state === "working";

function progress(addition, key, draw) {
  const { names, state, doing, share, messages } = addition;
  if (isOpen(addition)) {
    const text = doing || `Waiting to add ${names.join(", ")}`;
    return h("div.notice", {}, h("span.grow.name", {}, text), h("progress", { value: share, "aria-label": text }));
  }
  const dismiss = h("button.quiet", { onclick: () => (dismissed.add(key), draw()) }, "Dismiss");
  const lines = h("div.grow", {}, messages.map((message) => h("p", {}, message)));
  return messages.length && h(state === "failed" ? "div.notice.error" : "div.notice", {}, lines, dismiss);
}

function card(video, isBusy) {
  const resume = () => post(`/videos/${video.id}/resume`).catch(noteFailure).then(() => changed(true));
  const parts = [video.frames && count(video.frames, "frame"), video.passages && count(video.passages, "passage")];
  return h(
    "li.video",
    {},
    h(
      "a",
      { href: momentLink(video.id) },
      thumbnail(video.id, video.duration * (video.frames ? 0.3 : 0), clock(video.duration), 480),
      h("strong.name", { title: video.name }, video.title ?? video.name),
      h("span.muted", {}, parts.filter(Boolean).join(" · ") || "Nothing indexed yet"),
    ),
    h(
      "div.chips",
      {},
      video.state !== "complete" && h("span.chip.pending", {}, STATES[video.state]),
      video.state !== "complete" && video.path && !isBusy && h("button.chip", { onclick: resume }, "Resume"),
      video.imported && h("span.chip", {}, "imported"),
      video.tags.map((tag) => h("span.chip", {}, tag)),
    ),
  );
}

const noteFailure = (error) => uploads.push({ state: "failed", messages: [error.message] });
