// Maps between rendered text and offsets into the stored text.
//
// The server renders every run of text as <span data-at="START" data-end="END">. If a run is as
// long as its stretch, its characters map one to one. Any other run, such as an entity, is one unit.

import { make } from "./dom.js";
import { length, overlap } from "./text.js";

const RUN = "[data-at]";
const BLOCK = "p, li, td, th, pre, blockquote, div";

function describe(element) {
  const [start, end] = [Number(element.dataset.at), Number(element.dataset.end)];
  return { element, start, end, isOneToOne: length(element.textContent) === end - start };
}

export const blockOf = (element) => element.closest(BLOCK);
const runsIn = (root) => [...root.querySelectorAll(RUN)].map(describe);
const makeRun = (text, start) => make("span", { data: { at: start, end: start + length(text) } }, text);

/** Fills the element with a text of the sheet: as it is stored if asked, or if it has no `html`. */
export function fill(element, { text, html }, { asStored }) {
  const isStored = asStored || html === null;
  element.classList.toggle("stored", isStored);
  if (isStored) element.replaceChildren(makeRun(text, 0));
  else element.innerHTML = html; // The server has escaped all that came from a user.
}

/**
 * Wraps each stretch, `{start, end}`, in what `makeWrapper(stretch)` returns: once for each block
 * that it reaches into. Stretches may overlap. Returns those of which nothing is to be seen.
 */
export function wrapAll(root, stretches, makeWrapper) {
  const cuts = new Set(stretches.flatMap(({ start, end }) => [start, end]));
  for (const run of runsIn(root)) cutRun(run, cuts);
  const runs = runsIn(root);
  const range = new Range(); // There is only one, since every range has to follow every change to the page.
  const unseen = [];
  for (const stretch of stretches) {
    const inside = runs.filter((run) => overlap(run, stretch)).map((run) => run.element);
    const groups = groupByBlock(inside).filter((group) => group.some((run) => run.textContent.trim()));
    for (const group of groups) wrapGroup(group, makeWrapper(stretch), range);
    if (!groups.length) unseen.push(stretch);
  }
  return unseen;
}

function cutRun({ element, start, end, isOneToOne }, cuts) {
  if (!isOneToOne) return;
  const characters = [...element.textContent];
  const pieces = [];
  let from = start;
  for (let at = start + 1; at <= end; at++) {
    if (at < end && !cuts.has(at)) continue;
    pieces.push(makeRun(characters.slice(from - start, at - start).join(""), from));
    from = at;
  }
  if (pieces.length > 1) element.replaceWith(...pieces);
}

function groupByBlock(elements) {
  const groups = [];
  for (const element of elements) {
    const group = groups.at(-1);
    if (group && blockOf(group[0]) === blockOf(element)) group.push(element);
    else groups.push([element]);
  }
  return groups;
}

function wrapGroup(elements, wrapper, range) {
  range.setStartBefore(outermost(elements[0], "previousSibling"));
  range.setEndAfter(outermost(elements.at(-1), "nextSibling"));
  wrapper.append(range.extractContents());
  range.insertNode(wrapper);
}

/** Climbs out of the bold text or code that the node begins or ends, so that no empty one is left. */
function outermost(node, sibling) {
  const isAtEdge = !node[sibling] && !node.parentElement.matches(BLOCK);
  return isAtEdge ? outermost(node.parentElement, sibling) : node;
}

/** The stretch of the stored text that the range covers in the element, or null. */
export function stretchOf(range, root) {
  if (range.collapsed || !range.intersectsNode(root)) return null;
  const covered = runsIn(root)
    .filter((run) => range.intersectsNode(run.element))
    .map((run) => partOfRun(run, range))
    .filter(Boolean);
  return covered.length ? { start: covered[0].start, end: covered.at(-1).end } : null;
}

function partOfRun({ element, start, end, isOneToOne }, range) {
  const charactersBefore = (node, offset) => {
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, offset);
    return length(before.toString());
  };
  const { startContainer, startOffset, endContainer, endOffset } = range;
  const from = element.contains(startContainer) ? charactersBefore(startContainer, startOffset) : 0;
  const to = element.contains(endContainer) ? charactersBefore(endContainer, endOffset) : length(element.textContent);
  const isBlank = ![...element.textContent].slice(from, to).join("").trim();
  if (isBlank) return null;
  return isOneToOne ? { start: start + from, end: start + to } : { start, end };
}

/** The offset of the character at a point of the screen, which lies in the run `element`. */
export function offsetAtPoint(element, x, y) {
  const { start, isOneToOne } = describe(element);
  if (!isOneToOne) return start;
  const position = document.caretPositionFromPoint?.(x, y);
  const caret = position ? null : document.caretRangeFromPoint(x, y); // Older Safari has only this.
  const [node, offset] = position ? [position.offsetNode, position.offset] : [caret?.startContainer, caret?.startOffset];
  return node === element.firstChild ? start + length(node.data.slice(0, offset)) : start;
}

/** Each character that a reader sees, with its stretch. A break between blocks or cells is a space. */
function charactersOf(root) {
  const characters = [];
  let last = null;
  for (const run of runsIn(root)) {
    const { element, start, end, isOneToOne } = run;
    if (last && blockOf(last.element) !== blockOf(element)) {
      characters.push({ character: " ", start: last.end, end: start });
    }
    last = run;
    [...element.textContent].forEach((character, index) => {
      characters.push(isOneToOne ? { character, start: start + index, end: start + index + 1 } : { character, start, end });
    });
  }
  return characters;
}

/** What a reader sees of a stretch of a text of the sheet: its words without their Markdown. */
export function wordsOf(shown, stretch) {
  const seen = renderedCharacters(shown).filter((character) => overlap(character, stretch));
  return seen.map(({ character }) => character).join("").trim();
}

const charactersByText = new WeakMap();

/** `charactersOf` a text of the sheet, whether or not it is on the page. */
export function renderedCharacters(shown) {
  if (!charactersByText.has(shown)) {
    const element = make("div", {});
    fill(element, shown, { asStored: false });
    charactersByText.set(shown, charactersOf(element));
  }
  return charactersByText.get(shown);
}
