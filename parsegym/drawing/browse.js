// The bar above the sentences: search, order, and a switch for each layer.

// Case, accents and the style of an apostrophe do not matter to a search.
const fold = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replaceAll("’", "'").toLowerCase();

// A term may be any part of a word or lemma, or a whole label. "obl" also finds "obl:in".
function isFound(mark, term) {
  mark.folded ??= fold(mark.label.replace(/ \d+%$/, ""));
  if (mark.layer === "word" || mark.layer === "lemma") return mark.folded.includes(term);
  const labels = mark.layer === "number" ? [] : mark.folded.split(" → "); // a system's and gold's
  return labels.some((label) => `${label}:`.startsWith(`${term}:`));
}

// Whether the card has every term. The marks that have one are singled out.
function matches(card, terms) {
  const { marks } = pictureOf(card), end = Number(slider(card)?.max ?? 0);
  const text = fold(`${card.querySelector("bdi").textContent} ${card.querySelector("h2").textContent}`);
  const missing = new Set(terms.filter((term) => !text.includes(term)));
  for (const mark of marks) {
    const found = mark.last === end ? terms.filter((term) => isFound(mark, term)) : [];
    mark.group.classList.toggle("found", found.length > 0);
    for (const term of found) missing.delete(term);
  }
  return missing.size === 0;
}

function count(cards) {
  const shown = cards.filter((card) => !card.hidden).length, all = cards.length;
  const part = shown < all ? `${shown.toLocaleString("en")} of ` : "";
  document.querySelector(".count").textContent = `${part}${all.toLocaleString("en")} sentence${all === 1 ? "" : "s"}`;
}

function search(cards, query) {
  const terms = fold(query).split(/\s+/).filter(Boolean);
  for (const card of cards) card.hidden = !matches(card, terms);
  count(cards);
}

// By lowest confidence: rising (1), falling (-1) or not at all (0). Sentences with none come last.
function sort(cards, direction) {
  const rank = (card) => direction && direction * (card.querySelector("data")?.value ?? 2 * direction);
  const ranks = new Map(cards.map((card) => [card, rank(card)]));
  const main = document.querySelector("main");
  for (const card of [...cards].sort((a, b) => ranks.get(a) - ranks.get(b))) main.append(card);
}

addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form"), cards = [...document.querySelectorAll("article")];
  const { query, order } = form.elements;
  order.hidden = !document.querySelector("article data");
  for (const box of form.querySelectorAll("[type=checkbox]")) {
    box.parentNode.hidden = !document.querySelector(`main .pg-${box.name}`);
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target === query) search(cards, query.value);
    else if (target === order) sort(cards, Number(order.value));
    else if (target.checked) layersOff.delete(target.name);
    else layersOff.add(target.name);
    if (target === query || target === order) scrollTo(0, 0);
    wrapAll();
  });
  count(cards);
  wrapAll();
});
