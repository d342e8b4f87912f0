// Pointing at a mark or a proposition's phrase explains it, and fades the marks of other words.

const CELLS = ".pg-number, .pg-word, .pg-lemma, .pg-tag";
const hint = Object.assign(document.createElement("div"), { className: "hint", role: "tooltip" });

function wordsOf(group) {
  if ("words" in group.dataset) return group.dataset.words.split(" ").map(Number);
  const word = Number(group.dataset.word), head = Number(group.dataset.head);
  if (!group.matches(".pg-bracket")) return head ? [word, head] : [word];
  return Array.from({ length: head - word + 1 }, (_, offset) => word + offset);
}

function fadeAround(chosen) {
  const words = new Set(wordsOf(chosen)), isCell = chosen.matches(CELLS);
  const isChosen = (word) => words.has(word);
  for (const group of chosen.closest("article").querySelectorAll("g")) {
    const kept = isCell
      ? group.matches(CELLS) || wordsOf(group).some(isChosen)
      : wordsOf(group).every(isChosen);
    group.classList.toggle("aside", !kept);
  }
}

// The two words that an arc or a constituent joins, since they may be in different rows.
function endsOf(group) {
  const { word, head } = group.dataset, { words } = pictureOf(group.closest("article"));
  if (!Number(head)) return "";
  const named = (number) => `${number} \u2068${words[number - 1]}\u2069`;
  return group.matches(".pg-bracket") ? `${named(word)} … ${named(head)}` : `${named(head)} → ${named(word)}`;
}

function showHint(text, anchor) {
  hint.textContent = text;
  document.body.append(hint);
  const near = anchor.getBoundingClientRect(), own = hint.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - own.width - 8;
  const fitsBelow = near.bottom + own.height + 16 < innerHeight;
  hint.style.left = `${Math.max(8, Math.min(near.left, rightmost))}px`;
  hint.style.top = `${fitsBelow ? near.bottom + 8 : near.top - own.height - 8}px`;
}

addEventListener("pointerover", (event) => {
  for (const group of document.querySelectorAll(".aside")) group.classList.remove("aside");
  hint.remove();
  const chosen = event.target.closest("g, [data-words]");
  if (!chosen) return;
  fadeAround(chosen);
  const text = [endsOf(chosen), chosen.dataset.hint].filter(Boolean).join("\n");
  if (text) showHint(text, chosen.querySelector("text") ?? chosen);
});
addEventListener("scroll", () => hint.remove());
