// Plays a video from one of three sources: the file, pieces that the server encodes, or stored frames.

import { mediaAddress } from "./api.js";
import { clock, fill, h, icon } from "./dom.js";

const SPEEDS = [1, 1.25, 1.5, 2, 0.75];
const STEPS = { ArrowLeft: -5, ArrowRight: 5, j: -10, l: 10 };
const REMARKS = {
  preview: "A preview, since this browser cannot play the file itself",
  stills: "Stored frames, since the file is not at hand",
};

/** A player dispatches "time" whenever `time` changes, and stops when `signal` is aborted. */
export class Player extends EventTarget {
  time = 0;
  #isPlaying = false;
  #speed = 1;
  #piece = 0;

  constructor({ video, source, piece_seconds }, signal) {
    super();
    Object.assign(this, { video, source, pieceSeconds: piece_seconds });
    this.media = h("video", {
      playsinline: true,
      preload: "auto",
      onclick: () => this.toggle(),
      onloadedmetadata: () => this.#onLoaded(),
      ontimeupdate: () => this.media.readyState && this.#moved(this.#offset + this.media.currentTime),
      onended: () => this.#onEnded(),
      onerror: () => this.#fallBack(),
      onplaying: () => this.#show(true),
      onpause: () => this.media.readyState && !this.media.ended && this.#show(false),
    });
    this.still = h("img", { alt: "", hidden: true, onclick: () => this.toggle() });
    this.still.onload = this.still.onerror = () => (this.still.hidden = !this.still.naturalWidth);
    this.remark = h("p.remark", { role: "status" });
    const screen = h("div.screen", {}, this.media, this.still, this.remark);
    this.element = h("div.player", { "data-kind": video.kind }, screen, this.#controls());
    const ticking = setInterval(() => this.#tick(0.25), 250);
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    signal.addEventListener("abort", () => {
      clearInterval(ticking);
      this.media.removeAttribute("src");
      this.media.load();
    });
    this.#use(source);
  }

  seek(time, plays = this.#isPlaying) {
    this.#moved(Math.min(Math.max(time, 0), this.video.duration));
    this.#show(plays);
    if (this.source === "stills") return;
    const last = Math.ceil(this.video.duration / this.pieceSeconds) - 1;
    this.#piece = this.source === "file" ? 0 : Math.min(Math.floor(this.time / this.pieceSeconds), last);
    const address = this.#address(this.#piece);
    if (this.media.getAttribute("src") !== address) {
      this.media.poster = this.#picture(this.time);
      this.media.src = address;
    } else if (this.media.readyState) this.#onLoaded();
  }

  toggle() {
    const isOver = this.time >= this.video.duration - 0.05;
    this.seek(isOver ? 0 : this.time, !this.#isPlaying);
  }

  get #offset() {
    return this.#piece * this.pieceSeconds;
  }

  #address(piece) {
    return mediaAddress(`/videos/${this.video.id}/${this.source === "file" ? "file" : `preview/${piece}`}`);
  }

  #picture(time) {
    return mediaAddress(`/videos/${this.video.id}/picture`, { t: Math.floor(time), side: 1280 });
  }

  #use(source) {
    this.source = this.element.dataset.source = source;
    this.media.hidden = source === "stills";
    this.remark.textContent = this.video.kind === "video" ? (REMARKS[source] ?? "") : "No picture";
  }

  #fallBack() {
    if (!this.media.getAttribute("src")) return;
    this.#use(this.source === "file" ? "preview" : "stills");
    this.media.removeAttribute("src");
    this.media.load();
    this.seek(this.time);
  }

  #onLoaded() {
    // With a picture that it cannot decode, a browser plays the sound and reports no error.
    const isBlind = this.source === "file" && this.video.kind === "video" && !this.media.videoWidth;
    if (isBlind) return this.#fallBack();
    const within = this.time - this.#offset;
    if (Math.abs(this.media.currentTime - within) > 0.01) this.media.currentTime = within;
    this.media.playbackRate = this.#speed;
    if (!this.#isPlaying) return this.media.pause();
    this.media.play().catch((error) => error.name === "NotAllowedError" && this.#show(false));
    const hasNext = this.source === "preview" && this.#offset + this.pieceSeconds < this.video.duration;
    if (hasNext) fetch(this.#address(this.#piece + 1), { headers: { range: "bytes=0-0" } }).catch(() => {});
  }

  #onEnded() {
    const next = this.#offset + this.pieceSeconds;
    if (this.source === "preview" && next < this.video.duration) return this.seek(next, true);
    this.#moved(this.video.duration);
    this.#show(false);
  }

  #tick(seconds) {
    if (this.source !== "stills" || !this.#isPlaying) return;
    this.seek(this.time + seconds * this.#speed, this.time < this.video.duration);
  }

  #moved(time) {
    this.time = this.slider.value = this.element.dataset.time = time;
    this.slider.ariaValueText = clock(time);
    this.clock.textContent = `${clock(time)} / ${clock(this.video.duration)}`;
    const picture = this.source === "stills" && this.video.frames && this.#picture(time);
    if (picture && this.still.getAttribute("src") !== picture) this.still.src = picture;
    this.dispatchEvent(new Event("time"));
  }

  #show(isPlaying) {
    this.#isPlaying = isPlaying;
    this.button.ariaLabel = isPlaying ? "Pause" : "Play";
    fill(this.button, icon(isPlaying ? "pause" : "play"));
  }

  #onKey(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (target.matches("input:not([type=range]), textarea, select")) return;
    if (key === "k" || (key === " " && !target.matches("button, summary"))) this.toggle();
    else if (key in STEPS) this.seek(this.time + STEPS[key]);
    else return;
    event.preventDefault();
  }

  #controls() {
    const button = (label, content, onclick) => h("button", { "aria-label": label, title: label, onclick }, content);
    this.button = h("button", { onclick: () => this.toggle() });
    this.clock = h("span.time");
    this.slider = h("input", {
      type: "range",
      max: this.video.duration,
      step: "any",
      "aria-label": "Position",
      oninput: () => this.seek(+this.slider.value),
    });
    const speed = button("Speed", "1×", () => {
      this.#speed = this.media.playbackRate = SPEEDS[(SPEEDS.indexOf(this.#speed) + 1) % SPEEDS.length];
      fill(speed, `${this.#speed}×`);
    });
    const mute = button("Mute", icon("sound"), () => {
      mute.ariaPressed = this.media.muted = !this.media.muted;
      fill(mute, icon(this.media.muted ? "muted" : "sound"));
    });
    const full = button("Full screen", icon("full"), () =>
      document.fullscreenElement ? document.exitFullscreen() : this.element.requestFullscreen(),
    );
    return h("div.controls", {}, this.button, this.clock, this.slider, speed, mute, full);
  }
}
