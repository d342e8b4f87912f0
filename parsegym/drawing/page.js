// The pictures are complete without this. It only shows and hides their groups, by frame.
"use strict";
document.documentElement.classList.add("scripted");

const STEP_MILLISECONDS = 1000;
const NOUNS = { "pg-tag": "tag", "pg-syn": "arc", "pg-sem": "edge" };
const timers = new Map();

const slider = (card) => card.querySelector("input");
const cardOf = (event) => event.target.closest?.("article");

function show(card, wanted) {
  const input = slider(card);
  input.value = wanted; // which keeps it in range
  const frame = input.valueAsNumber;
  const steps = Number(card.querySelector("nav").dataset.steps);
  const added = { tag: 0, arc: 0, edge: 0 };
  let removed = 0;
  for (const group of card.querySelectorAll("g")) {
    const first = Number(group.dataset.first), last = Number(group.dataset.last);
    const isNew = frame > 0 && frame === first;
    group.setAttribute("display", first <= frame && frame <= last ? "inline" : "none");
    group.classList.toggle("new", isNew);
    if (isNew) added[NOUNS[group.classList[0]]] += 1;
    if (last === frame - 1) removed += 1;
  }
  const changes = Object.entries(added)
    .filter(([, count]) => count)
    .map(([noun, count]) => `+${count} ${noun}${count > 1 ? "s" : ""}`);
  if (removed) changes.push(`${removed} taken back`);
  card.classList.add("stepping");
  card.classList.toggle("repair", frame > steps);
  const title = frame > steps ? "Repair" : frame ? `Step ${frame} of ${steps}` : "Start";
  report(card, title, frame ? changes.join(", ") || "no change" : "");
}

function report(card, title, detail) {
  const [bold, plain] = card.querySelector("output").children;
  card.dataset.summary ??= plain.textContent;
  bold.textContent = title;
  plain.textContent = detail ?? card.dataset.summary;
}

// The last frame with nothing singled out, as the page first showed it.
function finish(card) {
  show(card, slider(card).max);
  card.classList.remove("stepping", "repair");
  for (const group of card.querySelectorAll(".new")) group.classList.remove("new");
  report(card, "Finished");
}

function advance(card) {
  const input = slider(card);
  if (input.value !== input.max) return show(card, input.valueAsNumber + 1);
  setPlaying(card, false);
  finish(card);
}

function setPlaying(card, playing) {
  clearInterval(timers.get(card));
  timers.delete(card);
  if (playing) timers.set(card, setInterval(advance, STEP_MILLISECONDS, card));
  card.classList.toggle("playing", playing);
  const button = card.querySelector("[name=play]");
  button.title = button.ariaLabel = playing ? "Pause" : "Play";
}

const ACTIONS = {
  previous: (card) => show(card, slider(card).valueAsNumber - 1),
  next: advance,
  slide: (card) => show(card, slider(card).value),
  start: (card) => show(card, 0),
  finish,
  play(card) {
    if (slider(card).value === slider(card).max) show(card, 0);
    else advance(card);
    setPlaying(card, true);
  },
};
const KEYS = { ArrowLeft: "previous", ArrowRight: "next", Home: "start", End: "finish", " ": "play" };

function act(card, name) {
  const pausing = name === "play" && timers.has(card);
  setPlaying(card, false);
  if (!pausing) ACTIONS[name](card);
}

addEventListener("click", (event) => {
  if (event.target.matches("button")) act(cardOf(event), event.target.name);
});
addEventListener("input", (event) => act(cardOf(event), "slide"));
addEventListener("keydown", (event) => {
  const name = KEYS[event.key];
  if (!name || event.altKey || event.ctrlKey || event.metaKey) return;
  if (name === "play" && event.target.matches("button, summary")) return;
  const sideways = { previous: -1, next: 1 }[name];
  // Before a sentence is chosen, the arrows go to the first in view and other keys to the page.
  const inView = (card) => card.getBoundingClientRect().bottom > innerHeight / 4;
  const card = cardOf(event) ?? (sideways && [...document.querySelectorAll("article")].find(inView));
  if (!card) return;
  if (sideways && (event.shiftKey || !slider(card))) {
    card.querySelector("figure").scrollBy(160 * sideways, 0);
  } else if (slider(card)) {
    if (!cardOf(event)) card.focus({ preventScroll: true });
    act(card, name);
  } else return;
  event.preventDefault();
});

// Pointing at anything fades what has no word in common with it.
function wordsOf(group) {
  const word = Number(group.dataset.word), head = Number(group.dataset.head);
  if (!group.matches(".pg-bracket")) return head ? [word, head] : [word];
  return Array.from({ length: head - word + 1 }, (_, offset) => word + offset);
}
addEventListener("pointerover", (event) => {
  for (const group of document.querySelectorAll(".aside")) group.classList.remove("aside");
  const chosen = event.target.closest("g");
  if (!chosen) return;
  const words = new Set(wordsOf(chosen));
  const test = chosen.matches(".pg-word, .pg-tag") ? "some" : "every";
  for (const group of chosen.parentNode.querySelectorAll("g")) {
    const kept = test === "some" && group.matches(".pg-word, .pg-tag");
    group.classList.toggle("aside", !kept && !wordsOf(group)[test]((word) => words.has(word)));
  }
});
