// Draws lists of moments, and the player beside them in which each plays.

import { get, mediaAddress, momentLink } from "./api.js";
import { failure, fill, h, icon, loading } from "./dom.js";
import { Player } from "./player.js";

export function thumbnail(videoId, time, label, side = 400) {
  const source = mediaAddress(`/videos/${videoId}/picture`, { t: time.toFixed(2), side });
  const image = h("img", { alt: "", loading: "lazy", src: source, onerror: () => image.remove() });
  return h("span.thumbnail", {}, icon("words"), image, label && h("span.badge", {}, label));
}

export const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

export class PlayerPane {
  element = h("aside.pane", { "aria-label": "Player" }, h("p.idle", {}, icon("play"), "Pick a moment to play it here"));
  #playing;

  constructor(signal) {
    signal.addEventListener("abort", () => this.#playing?.abort());
  }

  /** Returns a real link, which can be copied or opened in a tab. A plain click plays the moment here. */
  link(selector, moment, ...children) {
    const onclick = (event) => {
      if (!isPlainClick(event)) return;
      event.preventDefault();
      document.querySelector("main [aria-current]")?.removeAttribute("aria-current");
      link.ariaCurrent = "true";
      this.#play(moment);
    };
    const link = h(selector, { href: momentLink(moment.video_id, moment.start), onclick }, children);
    return link;
  }

  async #play({ video_id, start }) {
    this.#playing?.abort();
    const { signal } = (this.#playing = new AbortController());
    fill(this.element, h("div.idle", {}, loading()));
    try {
      const player = new Player(await get(`/videos/${video_id}`, {}, signal), signal);
      const whole = h("a.button", {}, "Open the video");
      player.addEventListener("time", () => (whole.href = momentLink(video_id, player.time)));
      fill(this.element, player.element, h("div.row", {}, h("strong.name", {}, player.video.name), whole));
      player.seek(start, true);
    } catch (error) {
      if (!signal.aborted) fill(this.element, failure(error));
    }
  }

  beside(...content) {
    return h("div.split", {}, h("section", {}, content), this.element);
  }
}
