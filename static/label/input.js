// Listens to the keyboard, the mouse and touch, and hands what they mean to the session.

import { shortcut } from "../keys.js";
import { press, takeSelection } from "./commands.js";
import { byId } from "./dom.js";
import { watchLayout } from "./draw/scroll.js";
import { offsetAtPoint } from "./runs.js";
import { clearSelection, holdSelection, releaseSelection, selectedPassage } from "./selection.js";
import { addSkipped, skippedParts } from "./shaping.js";

const MAY_REPEAT = /^((Arrow|Page)(Up|Down)|[jk[\]])$/;
const DRAG_PIXELS = 4;

export function listen(session) {
  listenToKeys(session);
  listenToButtons(session);
  listenToTexts(session);
  listenToSearch(session);
  watchLayout();
  addEventListener("storage", (event) => session.followOtherTab(event));
  // The page may be about to close, and the annotator may go on at another computer.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden && session.saver?.pending) session.saver.flush();
  });
}

function listenToKeys(session) {
  document.addEventListener("keydown", (event) => {
    const key = document.querySelector("dialog[open]") ? null : shortcut(event);
    const isForControl = key === "Enter" && event.target.closest("a, button, summary");
    // A key that is held down may move, but it may not label row after row.
    const isHeld = event.repeat && !MAY_REPEAT.test(key);
    if (key && !isForControl && !isHeld && press(session, key)) event.preventDefault();
  });
}

function listenToButtons(session) {
  document.addEventListener("pointerdown", ({ target }) => {
    // What was selected before the list of keys was opened is still there for a button in that list.
    if (target.closest("#keys")) return;
    if (target.closest("button")) holdSelection();
    else releaseSelection();
  });
  document.addEventListener("click", (event) => {
    const control = event.target.closest("main :is(button, summary)");
    if (!control) return;
    if (event.detail) control.blur(); // so that Enter submits, and does not click it again
    const { press: key, index, step, skipped } = control.dataset;
    if (key) byId("keys").close();
    if (key) press(session, key);
    else if (index) session.act((row) => row.goTo(row.stepIndex, Number(index)));
    else if (step) session.act((row) => row.openStep(Number(step)));
    else if (skipped) session.act((row) => addSkipped(row, skippedParts(row)[skipped]));
    if (key !== "?") releaseSelection();
  });
}

function listenToTexts(session) {
  let pressed = null;
  document.addEventListener("pointerdown", (event) => (pressed = event));
  // A finger goes on adjusting its selection, so only a mouse's is taken at once.
  document.addEventListener("mouseup", ({ target }) => {
    const isDone = pressed?.pointerType === "mouse" && !target.closest("button");
    if (isDone && session.row && selectedPassage(session.row)) session.act(takeSelection);
  });
  document.addEventListener("selectionchange", () => {
    byId("take-selection").hidden = pressed?.pointerType === "mouse" || !(session.row && selectedPassage(session.row));
  });
  byId("sheet").addEventListener("click", (event) => {
    const isDrag = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > DRAG_PIXELS;
    if (event.detail > 1 || (isDrag && pressed.pointerType === "mouse") || event.target.closest("a, button")) return;
    if (event.target.closest("#text .claim") && getSelection().isCollapsed) session.act((row) => goToClaim(row, event));
    else if (event.target.closest("[data-chunk] [data-at]")) session.act((row) => toggleSentence(row, event));
  });
}

/** Where claims overlap, each click goes to the next of them. */
function goToClaim(row, { target }) {
  const indexes = [];
  for (let claim = target.closest(".claim"); claim; claim = claim.parentElement.closest(".claim")) {
    indexes.push(Number(claim.dataset.claim));
  }
  indexes.sort((first, second) => first - second);
  row.goTo(row.stepIndex, indexes[(indexes.indexOf(row.index) + 1) % indexes.length]);
}

/** A click on a sentence of a source makes it the evidence, and a click on the evidence unmarks it. */
function toggleSentence(row, { target, clientX, clientY }) {
  const chunk = Number(target.closest("[data-chunk]").dataset.chunk);
  if (row.step.list === "chunks" && chunk < row.subjects.length) return row.goTo(row.stepIndex, chunk);
  if (!row.takesEvidence) return;
  clearSelection();
  if (target.closest("mark")) return row.mark(null);
  const at = offsetAtPoint(target.closest("[data-at]"), clientX, clientY);
  // A click on the far half of a sentence's last character lands just past its end.
  const passage = [at, at - 1].map((start) => row.sentencesAround({ chunk, start, end: start + 1 })).find(Boolean);
  if (passage) row.mark(passage);
}

function listenToSearch(session) {
  const { view } = session;
  const field = byId("query");
  const step = (by) => session.act(() => view.search.step(by));
  const close = () => session.act(() => (view.search = null));
  field.addEventListener("input", () => session.act(() => view.search.find(field.value)));
  field.addEventListener("keydown", (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(by || event.key === "Escape")) return;
    event.preventDefault();
    if (by) step(by);
    else close();
  });
  byId("previous-hit").addEventListener("click", () => step(-1));
  byId("next-hit").addEventListener("click", () => step(1));
  byId("close-search").addEventListener("click", close);
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    const hit = view.search.current;
    session.act((row) => {
      if (hit) row.mark(row.sentencesAround(hit) ?? hit);
      view.search = null;
    });
  });
}
