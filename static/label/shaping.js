// Changes a row's claims: rewords, splits, merges, adds and removes them. It touches no DOM.

import { Refusal } from "./row.js";
import { length, overlap, slice } from "./text.js";

const isPlaced = (claim) => claim.start !== null;

export function requireShaping(row) {
  if (!row.hasClaims) throw new Refusal("This step has no claims.");
  if (!row.mayShape) throw new Refusal("These claims are fixed. Press F to ask a lead to revise them.");
}

/** Puts new claims in the place of `count` claims. A new wording needs a new verdict. */
function replace(row, index, count, wordings) {
  requireShaping(row);
  if (row.subjects.length - count + wordings.length <= 0) {
    throw new Refusal("One claim has to stay. If it states nothing, press 4.");
  }
  row.remember();
  const claims = wordings.map(({ text, start, end }) => ({ text, start, end, id: null, labels: {}, spared: [] }));
  row.subjects.splice(index, count, ...claims);
  row.goTo(row.stepIndex, index);
}

export function reword(row, text) {
  if (text && text !== row.subject.text) replace(row, row.index, 1, [{ ...row.subject, text }]);
}

export function split(row, first, second) {
  if (!first || !second) throw new Refusal("Put the caret where the second claim begins.");
  const { start, end } = row.subject;
  const stored = isPlaced(row.subject) ? slice(row.sheet[row.step.list], start, end) : "";
  // A half that is not there word for word, for its Markdown or its lead-in, gets what the other leaves.
  const [firstAt, secondAt] = [stored.indexOf(first), stored.lastIndexOf(second)];
  const offset = (units) => start + length(stored.slice(0, units));
  const firstHalf = { text: first, start, end };
  const secondHalf = { text: second, start, end };
  if (firstAt >= 0) Object.assign(firstHalf, { start: offset(firstAt), end: offset(firstAt + first.length) });
  if (secondAt >= 0) Object.assign(secondHalf, { start: offset(secondAt), end: offset(secondAt + second.length) });
  if (firstAt < 0 && secondAt > 0) firstHalf.end = offset(stored.slice(0, secondAt).trimEnd().length || secondAt);
  if (secondAt < 0 && firstAt >= 0 && firstHalf.end < end) secondHalf.start = firstHalf.end;
  replace(row, row.index, 1, [firstHalf, secondHalf]);
}

export function merge(row) {
  requireShaping(row);
  const index = Math.min(row.index, row.subjects.length - 2);
  if (index < 0) throw new Refusal("There is no other claim to merge with.");
  const both = row.subjects.slice(index, index + 2);
  const ends = both.filter(isPlaced).flatMap(({ start, end }) => [start, end]);
  const [start, end] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [null, null];
  replace(row, index, 2, [{ text: both.map((claim) => claim.text).join(" "), start, end }]);
}

export function remove(row) {
  replace(row, row.index, 1, []);
}

/** A claim goes where it stands in the text, or after the current one if it stands nowhere. */
export function add(row, wording) {
  requireShaping(row);
  const isEarlier = (claim) => isPlaced(claim) && claim.start <= wording.start;
  const before = isPlaced(wording) ? row.subjects.findLastIndex(isEarlier) : row.index;
  replace(row, Math.min(before + 1, row.subjects.length), 0, [wording]);
}

/** The parts that drafting left out, such as headings, and that no claim has taken in since. */
export function skippedParts(row) {
  if (!row.mayShape) return [];
  const claims = row.subjects.filter(isPlaced);
  return row.sheet.skipped[row.step.list].filter((part) => !claims.some((claim) => overlap(claim, part)));
}

/** Of the skipped parts, the one that is nearest to the current claim. A table's headers come last. */
export function nearestSkipped(row) {
  const { start, end } = row.subject && isPlaced(row.subject) ? row.subject : { start: 0, end: 0 };
  const distance = (part) => Math.max(start - part.end, part.start - end);
  const byNeed = (first, second) => first.in_table - second.in_table || distance(first) - distance(second);
  return skippedParts(row).sort(byNeed)[0];
}

export function addSkipped(row, part = nearestSkipped(row)) {
  requireShaping(row);
  if (!part) throw new Refusal("No part of this text is left out. Press A to add a claim of your own.");
  add(row, part);
}
