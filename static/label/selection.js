// Reads what the annotator has selected, with its offsets into the stored text.

import { byId } from "./dom.js";
import { stretchOf, wordsOf } from "./runs.js";
import { tidyStretch } from "./text.js";

let held = null;

function liveRange() {
  const selection = getSelection();
  return selection.isCollapsed ? null : selection.getRangeAt(0);
}

/** On a phone, touching a button can end the selection before the click. So it is held until then. */
export function holdSelection() {
  held = liveRange()?.cloneRange() ?? null;
}

export function releaseSelection() {
  held = null;
}

export function clearSelection() {
  releaseSelection();
  getSelection().removeAllRanges();
}

function selectedIn(element, text) {
  const range = liveRange() ?? held;
  const stretch = range && stretchOf(range, element);
  return stretch && tidyStretch(text, stretch);
}

/** The selected passage, as `{chunk, start, end}`. Of a selection over several sources, the first part. */
export function selectedPassage(row) {
  if (!row.takesEvidence) return null;
  for (const element of byId("chunks").querySelectorAll("[data-chunk]")) {
    const chunk = Number(element.dataset.chunk);
    const selected = selectedIn(element, row.sheet.chunks[chunk].text);
    if (selected) return { chunk, ...selected };
  }
  return null;
}

/** The selected piece of the answer or reference, as a claim in the words that the annotator sees. */
export function selectedWording(row) {
  const shown = row.sheet.texts[row.step.list];
  const selected = selectedIn(byId("text"), shown.text);
  if (!selected || byId("text").classList.contains("stored")) return selected;
  return { ...selected, text: wordsOf(shown, selected) };
}
