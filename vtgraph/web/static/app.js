// Handles what all views share: routes, the search box, shortcuts and dropped files.

import { takeToken, withQuery } from "./api.js";
import { ask } from "./ask.js";
import { empty, failure, fill, loading, pickFiles } from "./dom.js";
import { entities, entity } from "./entities.js";
import { addFiles, library } from "./library.js";
import { search, searchByImage } from "./search.js";
import { video } from "./video.js";

const VIEWS = { library, search, video, ask, entities, entity };
const main = document.querySelector("main");
const query = document.querySelector("#query");
const drop = document.querySelector("#drop");
let leaving;

/** Shows the address's view, which gets an id, a query and a signal that aborts when the user leaves. */
async function route() {
  takeToken();
  const isFirst = !leaving;
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const [path, given] = location.hash.slice(2).split("?");
  const [name, id] = (path || "library").split("/");
  const parameters = new URLSearchParams(given);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(name) ? "page" : null;
  }
  query.value = (name === "search" && parameters.get("q")) || "";
  fill(main, loading(name === "search" ? "Searching" : "Loading"));
  try {
    const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : missing;
    const { title, content, shown } = await view({ id: encodeURIComponent(id), parameters, signal });
    if (signal.aborted) return;
    document.title = `${title} · vtgraph`;
    fill(main, content);
    scrollTo(0, 0);
    if (!isFirst) main.focus({ preventScroll: true });
    shown?.();
  } catch (error) {
    if (!signal.aborted) fill(main, failure(error, route));
  }
}

const missing = () => ({ title: "Not found", content: empty("No such page", "Check the link.") });

function go(hash) {
  if (location.hash === hash) route();
  else location.hash = hash;
}

function takeFiles(files) {
  const isImage = (file) => file.type.startsWith("image/");
  if (!files.length) return;
  if (files.every(isImage)) return go(searchByImage(files[0]));
  addFiles(files.filter((file) => !isImage(file)));
  go("#/");
}

document.querySelector("#search").addEventListener("submit", (event) => {
  event.preventDefault();
  if (query.value.trim()) go(withQuery("#/search", { q: query.value.trim() }));
});
document.querySelector("#by-image").addEventListener("click", () => pickFiles({ accept: "image/*" }, takeFiles));

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input:not([type=range]), textarea")) return;
  event.preventDefault();
  query.select();
});
addEventListener("paste", (event) => takeFiles([...event.clipboardData.files]));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  drop.hidden = false;
});
drop.addEventListener("dragleave", () => (drop.hidden = true));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  drop.hidden = true;
  takeFiles([...event.dataTransfer.files]);
});
addEventListener("hashchange", route);
route();
