// Shows a conversation's answers as they are written, with citations that play.

import { get, stream } from "./api.js";
import { failure, fill, h, loading, shorten, span } from "./dom.js";
import { PlayerPane, thumbnail } from "./moments.js";

const MODES = { fast: "Fast", thorough: "Thorough", agent: "Agent", quotations: "Quotations" };
let turns = [];
let changed = () => {};

export async function ask({ signal }) {
  const { answer_model: model, is_local: isLocal } = await get("/models", {}, signal);
  const pane = new PlayerPane(signal);
  const conversation = h("div.conversation");
  const question = h("input", { "aria-label": "Question", autocomplete: "off", maxlength: 5000 });
  const offered = Object.entries(MODES).filter(([value]) => !isLocal || !["thorough", "agent"].includes(value));
  const modes = offered.map(([value, name]) => h("option", { value }, name));
  const mode = h("select", { "aria-label": "Mode", hidden: !model }, modes);
  const send = h("button.primary", {}, "Ask");
  const anew = h("button.quiet", { onclick: () => ((turns = []), drawAll(), question.focus()) }, "Start anew");
  const elements = new Map();

  function draw(turn) {
    if (!elements.has(turn)) elements.set(turn, conversation.appendChild(h("article.turn")));
    elements.get(turn).ariaBusy = isOpen(turn);
    fill(elements.get(turn), h("h2", {}, turn.question), reply(pane, turn));
    update();
  }

  function update() {
    send.disabled = turns.some(isOpen);
    anew.hidden = !turns.length;
    question.placeholder = turns.length ? "Ask a follow-up" : "Ask about your videos";
  }

  function drawAll() {
    elements.clear();
    fill(conversation);
    turns.forEach(draw);
    update();
  }

  function onsubmit(event) {
    event.preventDefault();
    if (!question.value.trim() || send.disabled) return;
    const turn = { question: question.value.trim(), text: "" };
    question.value = "";
    answer(turn, mode.value);
    elements.get(turn).scrollIntoView({ block: "start" });
  }

  changed = (turn) => turns.includes(turn) && draw(turn);
  drawAll();
  const how = model
    ? `${model} answers, and each sentence is checked against the videos.`
    : "Answers quote the videos. The language model is turned off.";
  const content = pane.beside(
    h("div.row.heading", {}, h("div.grow", {}, h("h1", {}, "Ask"), h("p.muted", {}, how)), anew),
    conversation,
    h("form.asking", { onsubmit }, question, mode, send),
  );
  conversation.ariaLive = "polite";
  return { title: "Ask", content, shown: () => question.focus() };
}

const isOpen = (turn) => !turn.answer && !turn.error;

async function answer(turn, mode) {
  const after = turns.findLast((each) => each.answer)?.answer;
  turns.push(turn);
  changed(turn);
  try {
    for await (const { text, step, sources, answer, error } of stream("/ask", { question: turn.question, mode, after })) {
      if (!turns.includes(turn)) return;
      Object.assign(turn, { text: turn.text + (text ?? ""), step: step ?? turn.step, sources: sources ?? turn.sources, answer, error });
      changed(turn);
    }
    if (isOpen(turn)) turn.error = "The answer was cut off.";
  } catch (error) {
    turn.error = error.message;
  }
  changed(turn);
}

function reply(pane, { text, step, sources, answer, error }) {
  if (error) return failure({ message: error });
  const listed = (lines) => h("ol.moments.small", {}, lines.map((line) => h("li", {}, source(pane, line))));
  const doing = ["download", "read"].includes(step?.action) ? step.detail : sources ? "Reading" : step ? `Working: ${step.action}` : "Looking";
  if (!answer) return [text ? h("p.answer", {}, text) : loading(doing), listed(sources ?? [])];
  const cited = (number) => answer.citations.find((citation) => citation.number === +number);
  const pieces = answer.text.split(/\[(\d+)\]/).map((piece, place) => {
    if (place % 2 === 0) return piece;
    return cited(piece) ? pane.link("a.citation", cited(piece), piece) : `[${piece}]`;
  });
  const doubts = [
    answer.truncated && "The answer was cut off.",
    answer.rejected.length && "Citations that failed the check were left out.",
    answer.unsupported.length && "Sentences with no support in the videos were left out.",
    answer.trace.find((each) => each.action === "fallback")?.detail,
    !answer.citations.length && answer.sources.length && "Closest in the videos:",
  ];
  return [
    h("p.answer", {}, pieces),
    doubts.map((doubt) => doubt && h("p.muted", {}, doubt)),
    listed(answer.citations.length ? answer.citations : answer.sources),
  ];
}

function source(pane, citation) {
  const { video_id, start, end, number, video, kind, text, speaker } = citation;
  const about = h("span.about", {}, h("strong.name", {}, number ? `${number}. ${video}` : video), h("span.words", {}, h("span.muted", {}, `${speaker || kind}: `), shorten(text, 300)));
  return pane.link("a.moment", citation, thumbnail(video_id, (start + end) / 2, span(citation)), about);
}
