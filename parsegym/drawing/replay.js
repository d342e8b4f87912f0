// Replays an episode, by showing and hiding the marks of each frame.

const STEP_MILLISECONDS = 1000;
const NOUNS = { tag: "tag", syn: "arc", sem: "edge" };
const timers = new Map();

const slider = (card) => card.querySelector("nav input");
const cardOf = (event) => event.target.closest?.("article");

function show(card, wanted) {
  const input = slider(card);
  input.value = wanted; // which keeps it in range
  const frame = input.valueAsNumber;
  const steps = Number(card.querySelector("nav").dataset.steps);
  const added = { tag: 0, arc: 0, edge: 0 };
  let removed = 0;
  for (const { group, layer, first, last } of pictureOf(card).marks) {
    const isNew = frame > 0 && frame === first && layer in NOUNS;
    group.setAttribute("display", first <= frame && frame <= last ? "inline" : "none");
    group.classList.toggle("new", isNew);
    if (isNew) added[NOUNS[layer]] += 1;
    if (last === frame - 1) removed += 1;
  }
  wrap(card);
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
  for (const { group } of pictureOf(card).marks) group.classList.remove("new");
  wrap(card);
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
  if (event.target.matches("nav button")) act(cardOf(event), event.target.name);
});
addEventListener("input", (event) => {
  if (event.target.matches("nav input")) act(cardOf(event), "slide");
});
addEventListener("keydown", (event) => {
  const name = KEYS[event.key];
  if (!name || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.closest("input[type=search], select")) return;
  if (name === "play" && event.target.matches("button, summary, [type=checkbox]")) return;
  // Before a sentence is chosen, the arrows go to the first in view and other keys to the page.
  const isArrow = name === "previous" || name === "next";
  const inView = (card) => card.getBoundingClientRect().bottom > innerHeight / 4;
  const card = cardOf(event) ?? (isArrow && [...document.querySelectorAll("article")].find(inView));
  if (!card || !slider(card)) return;
  if (!cardOf(event)) card.focus({ preventScroll: true });
  act(card, name);
  event.preventDefault();
});
