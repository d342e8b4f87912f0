// Cuts a sentence's picture into rows that fit the page, and leaves out the layers that are off.
// Every x is that of layout.py. Only heights are chosen again, since a row needs fewer levels.
"use strict";
document.documentElement.classList.add("scripted");

const SMALLEST_SCALE = 0.85; // a picture that fits when shrunk this far stays in one row
const MARGIN = 14;
const GUTTER_SHARE = 0.07; // of the page's width, on each side of a row, for the lines that go on
const CUT_COST = 0.2; // of cutting an arc between neighbours, where one more row costs 1
const HALF_GAP = 6; // between two columns
const CORNER = 8;
const ARC_LEVEL = 22;
const BAR_LEVEL = 17;
const HALF_LABEL = 8;
const CHARACTER_WIDTH = 6.5;
const POINT = /(-?[\d.]+),(-?[\d.]+)/g;

const layersOff = new Set();
const pictures = new Map();

const pointsIn = (text) => [...text.matchAll(POINT)].map(([, x, y]) => [Number(x), Number(y)]);

// The card's picture in one piece, as the file has it. Rows are made of copies of its marks.
function pictureOf(card) {
  if (!pictures.has(card)) {
    const figure = card.querySelector("figure"), svg = figure.querySelector("svg");
    const marks = [...svg.querySelectorAll("g")].map(readMark);
    const words = marks.filter((mark) => mark.layer === "word").map((mark) => mark.label);
    pictures.set(card, { figure, svg, marks, words, columns: pointsIn(figure.dataset.columns) });
  }
  return pictures.get(card);
}

function readMark(group) {
  const [title, text, box, path, arrow] = ["title", "text", "rect", "path", "polygon"]
    .map((name) => group.querySelector(name));
  // The page shows hints itself: at once, and on a touch screen too.
  if (title) group.dataset.hint = title.textContent;
  title?.remove();
  const { word, head, first, last } = group.dataset;
  return {
    group,
    layer: group.classList[0].replace("pg-", ""),
    label: text.textContent,
    word: Number(word),
    head: Number(head) || Number(word),
    first: Number(first),
    last: Number(last),
    x: Number(text.getAttribute("x")),
    y: box ? Number(box.getAttribute("y")) + HALF_LABEL : text.getAttribute("y") - 4,
    width: Number(box?.getAttribute("width") ?? 0),
    line: pointsIn(path?.getAttribute("d") ?? ""),
    foot: arrow && pointsIn(arrow.getAttribute("points"))[0][1],
  };
}

function wrap(card, room = card.querySelector("figure").clientWidth) {
  if (!room) return; // the search hides this card
  const picture = pictureOf(card);
  picture.figure.replaceChildren(...rowsOf(picture, room).map((row) => drawRow(picture, row)));
}

// The words from `first` to `last`, with the x of their outer edges.
function stretch({ columns }, first, last) {
  const xs = [...columns[first - 1], ...columns[last - 1]];
  const left = Math.min(...xs), right = Math.max(...xs);
  return { first, last, left, right, width: right - left };
}

// Each row is a stretch of words, with the `edges` of its picture.
function rowsOf(picture, room) {
  if (!picture.words.length) return [];
  const whole = stretch(picture, 1, picture.words.length);
  if ((whole.width + 2 * MARGIN) * SMALLEST_SCALE <= room) {
    return [{ ...whole, edges: [whole.left - MARGIN, whole.right + MARGIN] }];
  }
  const gutter = Math.max(MARGIN, Math.round(room * GUTTER_SHARE));
  return breakLines(picture, room - 2 * gutter).map((row) => {
    const width = Math.max(room, row.width + 2 * MARGIN), inset = Math.min(gutter, (width - row.width) / 2);
    const left = picture.figure.dir === "rtl" ? row.right + inset - width : row.left - inset;
    return { ...row, edges: [left, left + width] };
  });
}

// The cheapest rows, by dynamic programming. Each row costs 1, and more the emptier it is.
// Each mark that a break cuts costs too, and short ones most, so that phrases stay together.
function breakLines(picture, limit) {
  const cuts = Array(picture.words.length + 1).fill(0);
  for (const { word, head } of picture.marks) {
    const length = Math.abs(word - head), start = Math.min(word, head);
    for (let before = start; before < start + length; before++) cuts[before] += CUT_COST / length;
  }
  const best = [{ cost: 0 }];
  for (let last = 1; last <= picture.words.length; last++) {
    for (let first = last; first >= 1; first--) {
      const row = stretch(picture, first, last);
      if (row.width > limit && first < last) break;
      const cost = best[first - 1].cost + 1 + (1 - row.width / limit) ** 2 + cuts[last];
      if (!best[last] || cost < best[last].cost) best[last] = { cost, row };
    }
  }
  const rows = [];
  for (let { row } = best.at(-1); row; { row } = best[row.first - 1]) rows.unshift(row);
  return rows;
}

const holds = (row, word) => row.first <= word && word <= row.last;

// A row has the marks with an end in it. One that only passes over it is left out.
function drawRow(picture, row) {
  const pieces = picture.marks
    .filter((mark) => !layersOff.has(mark.layer) && (holds(row, mark.word) || holds(row, mark.head)))
    .map((mark) => cut(mark, row));
  const of = (layer) => pieces.filter((piece) => piece.mark.layer === layer);

  // Tags move up to the lemmas' line if those are off.
  const lines = ["lemma", "tag"].filter((layer) => of(layer).length);
  const lineYs = lines.length ? lineHeights(picture) : [];
  lines.forEach((layer, place) => of(layer).forEach((piece) => (piece.y = lineYs[place])));
  const above = of("number")[0].y - 6;
  const below = lines.length ? lineYs[lines.length - 1] + 12 : 14;
  for (const piece of of("sem")) piece.shift = below - piece.mark.foot;

  const top = stack(of("syn"), above - 4, -ARC_LEVEL) - HALF_LABEL - MARGIN / 2;
  const graphEnd = of("sem").length ? stack(of("sem"), below + 4, ARC_LEVEL) + HALF_LABEL : below;
  const bottom = stack(of("bracket"), graphEnd, BAR_LEVEL) + HALF_LABEL + MARGIN / 2;
  const left = Math.min(row.edges[0], ...pieces.map((piece) => piece.left));
  const right = Math.max(row.edges[1], ...pieces.map((piece) => piece.right));

  const svg = picture.svg.cloneNode();
  setAttributes(svg, { width: right - left, height: bottom - top });
  svg.setAttribute("viewBox", [left, top, right - left, bottom - top].join(" "));
  svg.ariaLabel = picture.words.slice(row.first - 1, row.last).join(" ");
  // The outermost come first, so that no line is drawn over a label.
  pieces.sort((a, b) => b.level - a.level);
  svg.append(...pieces.map((piece) => drawPiece(piece, row)));
  return svg;
}

function lineHeights(picture) {
  const firsts = ["lemma", "tag"].map((layer) => picture.marks.find((mark) => mark.layer === layer));
  return firsts.filter(Boolean).map((mark) => mark.y);
}

// The part of a mark that lies in a row. If it goes on, it runs to the edge, and its label
// has the number of the word at its other end.
function cut(mark, row) {
  const piece = { mark, label: mark.label, x: mark.x, y: mark.y, width: mark.width, shift: 0, level: 0 };
  const xs = mark.line.map(([x]) => edgeBeyond(x, row) ?? x);
  const other = [mark.word, mark.head].find((word) => !holds(row, word));
  if (other) {
    const start = mark.layer === "bracket" ? mark.word : mark.head;
    const addition = ` ${other === start ? "from" : "to"} ${other}`;
    // An arc has its label once, at its arrowhead.
    const isTail = mark.layer !== "bracket" && other === mark.word;
    piece.label = isTail ? addition.trim() : mark.label + addition;
    piece.width = (isTail ? 2 : mark.width) + addition.length * CHARACTER_WIDTH;
    const reach = piece.width / 2 + CORNER, [leftEdge, rightEdge] = row.edges;
    piece.x = xs.includes(rightEdge)
      ? Math.min(Math.min(...xs) + reach, rightEdge - reach)
      : Math.max(Math.max(...xs) - reach, leftEdge + reach);
  }
  piece.left = Math.min(piece.x - piece.width / 2, ...xs);
  piece.right = Math.max(piece.x + piece.width / 2, ...xs);
  return piece;
}

// The row's edge on the side of x, if x belongs to another row.
function edgeBeyond(x, row) {
  if (x < row.left - HALF_GAP) return row.edges[0];
  if (x > row.right + HALF_GAP) return row.edges[1];
}

// Puts each piece one level beyond those under it, and returns the y of the outermost.
function stack(pieces, floor, step) {
  const placed = [];
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.mark.first <= b.mark.last && b.mark.first <= a.mark.last;
  const highest = (some) => Math.max(0, ...some.map((piece) => piece.level));
  for (const piece of [...pieces].sort((a, b) => Math.abs(a.mark.y) - Math.abs(b.mark.y))) {
    piece.level = 1 + highest(placed.filter((other) => meet(piece, other)));
    piece.y = floor + piece.level * step;
    placed.push(piece);
  }
  return floor + highest(placed) * step;
}

function drawPiece({ mark, label, x, y, width, shift }, row) {
  const group = mark.group.cloneNode(true), rise = y - mark.y;
  const [text, box, path, arrow] = ["text", "rect", "path", "polygon"]
    .map((name) => group.querySelector(name));
  text.textContent = label;
  setAttributes(text, { x, y: Number(text.getAttribute("y")) + rise });
  if (box) setAttributes(box, { x: x - width / 2, y: y - HALF_LABEL, width });

  // A line's corners move with its label, and its feet with the words.
  const move = (_, pointX, pointY) => {
    const edge = edgeBeyond(Number(pointX), row);
    const isAtLabel = Math.abs(pointY - mark.y) <= CORNER;
    return edge === undefined ? `${pointX},${Number(pointY) + (isAtLabel ? rise : shift)}` : `${edge},${y}`;
  };
  path?.setAttribute("d", path.getAttribute("d").replace(POINT, move));
  if (holds(row, mark.word)) arrow?.setAttribute("points", arrow.getAttribute("points").replace(POINT, move));
  else arrow?.remove();
  return group;
}

function setAttributes(element, values) {
  for (const [name, value] of Object.entries(values)) element.setAttribute(name, value);
}

// A card that is far from the screen is not laid out, and so is wrapped only once it comes near.
// The heading is watched because wrapping changes the size of the figure itself.
const headings = new ResizeObserver((entries) => {
  const cards = entries.map((entry) => entry.target.parentNode);
  const rooms = cards.map((card) => card.querySelector("figure").clientWidth);
  cards.forEach((card, place) => wrap(card, rooms[place]));
});

function wrapAll() {
  headings.disconnect();
  for (const heading of document.querySelectorAll("article h2")) headings.observe(heading);
}

const PRINTED_WIDTH = 900;
addEventListener("beforeprint", () => {
  headings.disconnect();
  for (const card of document.querySelectorAll("article:not([hidden])")) wrap(card, PRINTED_WIDTH);
});
addEventListener("afterprint", wrapAll);
