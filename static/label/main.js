// Runs the labelling page: turns keys and clicks into changes to the row, and submits it.

import { shortcut } from "../keys.js";
import { turnPage } from "../scrolling.js";
import { showNotices } from "./notices.js";
import { byId, isScale, paint, revealAll } from "./paint.js";
import { Refusal, Row } from "./row.js";
import { NotSaved, Saver } from "./saving.js";
import { likelyCut, selectedIn } from "./text.js";

const LONGEST_PAUSE = 60; // seconds that still count as work on the row
const { queue, back } = byId("sheet").dataset;
const start = JSON.parse(byId("start").textContent);
const situation = { progress: start.progress, hasNewGuidelines: false };
let row, saver, isBusy, lastSaved;

function setBusy(value) {
  isBusy = value;
  document.querySelector("main").ariaBusy = String(value);
}

function openSheet(sheet, aboutLastRow = []) {
  byId("sheet").hidden = !sheet;
  byId("finished").hidden = Boolean(sheet);
  row = saver = null;
  if (sheet) {
    saver = new Saver(sheet, { onReply, onFailure });
    row = new Row(sheet, saver.load());
    lastSaved = snapshot();
    showGuidelines(sheet.guidelines);
    paint(row);
  }
  update({ row, latest: sheet, failure: null, unsent: null, aboutLastRow });
}

function update(changes) {
  Object.assign(situation, changes, { isPending: Boolean(saver?.pending) });
  showNotices(situation);
}

function showGuidelines(text) {
  const hasChanged = text !== (situation.guidelines ?? text);
  situation.guidelines = text;
  if (!hasChanged) return;
  byId("guidelines-text").textContent = text;
  situation.hasNewGuidelines = true;
}

const snapshot = () => JSON.stringify({ ...row.work, seconds: 0 });

/** Every change goes through here, so that it is drawn, timed and kept. */
function act(change, refusal = byId("refusal")) {
  const now = Date.now();
  row.work.seconds += Math.min((now - saver.lastActive) / 1000, LONGEST_PAUSE);
  saver.lastActive = now;
  byId("refusal").textContent = byId("asking-refusal").textContent = "";
  try {
    change();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refusal.textContent = error.message;
  }
  paint(row);
  if (snapshot() === lastSaved) return;
  lastSaved = snapshot();
  saver.keep(row.work, row.isChanged);
  update({ unsent: null });
}

function onReply(reply) {
  if (isBusy) return; // the reply may already count the submit that is on its way
  showGuidelines(reply.guidelines);
  update({ latest: reply, progress: reply.progress ?? situation.progress, failure: null });
}

function onFailure(failure) {
  update({ failure });
}

/** Submits, skips or flags the row, and opens the next one. */
async function leave(action, body) {
  setBusy(true);
  try {
    const { sheet, warnings } = await saver.post(action, body);
    situation.progress = progressAfter(action, sheet);
    saver.close({ keepDraft: action === "flag" });
    history.replaceState(null, "", queue);
    byId("refusal").textContent = "";
    openSheet(sheet, warnings);
  } catch (error) {
    if (!(error instanceof NotSaved)) throw error;
    update({ failure: error, unsent: { action, message: error.message, status: error.status } });
    saver.flushSoon(); // to learn whether the server is back, or the row has changed
  } finally {
    setBusy(false);
  }
}

/** An estimate, until the server next counts. A row that came back was counted at its first submit. */
function progressAfter(action, nextSheet) {
  let { done, left } = situation.progress;
  if (action === "submit" && !row.sheet.submits && !situation.latest.excluded) done += 1;
  if (!row.sheet.submitted) left -= 1;
  return { done, left: nextSheet ? Math.max(1, left) : 0 };
}

/** From the queue it opens the row that was last finished, and from there the one before. */
function goBack() {
  if (!row) return location.assign(back);
  location.assign(`${back}?${location.pathname === queue ? "besides" : "from"}=${row.sheet.row}`);
}

function toggleGuidelines() {
  const panel = byId("guidelines");
  panel.hidden = !panel.hidden && !situation.hasNewGuidelines;
  update({ hasNewGuidelines: false });
  if (!panel.hidden) saver?.flushSoon(); // the reply brings the guidelines as they are now
  revealAll(); // the text has flowed anew
}

function submit() {
  const place = row.firstUnlabelled();
  if (place) {
    row.goTo(...place);
    throw new Refusal("This one still needs a verdict.");
  }
  leave("submit", row.work);
}

/** Asks for text in a dialog. Enter calls `onDone` with the field; Escape does nothing. */
function ask(title, text, onDone, caret = text.length) {
  const field = byId("asked");
  byId("asking-title").textContent = title;
  byId("asking-about").textContent = row.sheet.question;
  field.value = text;
  byId("asking").showModal();
  field.setSelectionRange(caret, caret);
  field.form.onsubmit = (event) => {
    act(() => onDone(field.value.trim(), field), byId("asking-refusal"));
    // What is refused stays open, so that nothing has to be typed again.
    if (byId("asking-refusal").textContent) event.preventDefault();
  };
}

function shapeClaim(title, onDone, caret) {
  row.requireShaping();
  if (row.subject) ask(title, row.subject.text, onDone, caret);
}

function addClaim() {
  row.requireShaping();
  const selected = selectedIn(byId(row.step.list));
  if (selected) row.add(selected);
  else ask("Add a claim", "", (text) => text && row.add({ text, start: null, end: null }));
}

function setAside(action, title) {
  ask(title, "", (reason) => {
    if (!reason) throw new Refusal(`To ${action} a row, give a reason.`);
    leave(action, { reason });
  });
}

/** The text that PageUp and PageDown move through in this step. */
function textToRead(step) {
  if (step.reference && !step.evidence) return byId(step.list === "reference" ? "answer" : "reference");
  return byId(isScale(step) ? "answer" : "chunks");
}

const splitAtCaret = (_, { value, selectionStart: at }) =>
  row.split(value.slice(0, at).trim(), value.slice(at).trim());
const move = (by) => () => row.goTo(row.stepIndex, row.index + by);
const changeStep = (by) => () => row.sheet.steps[row.stepIndex + by] && row.openStep(row.stepIndex + by);
const remove = () => row.reshape(row.index, 1, []);

const KEYS_ON_A_ROW = {
  ArrowDown: move(1),
  ArrowUp: move(-1),
  j: move(1),
  k: move(-1),
  ArrowRight: changeStep(1),
  ArrowLeft: changeStep(-1),
  "]": () => row.nextPassage(1),
  "[": () => row.nextPassage(-1),
  e: () => shapeClaim("Reword the claim", (text) => row.reword(text)),
  s: () => shapeClaim("Split the claim at the caret", splitAtCaret, likelyCut(row.subject?.text ?? "")),
  m: () => row.merge(),
  a: addClaim,
  d: remove,
  Delete: remove,
  n: () => row.subject && ask("Note on this label", row.noteText, (text) => row.note(text)),
  r: () => ask("Note on the row", row.work.note, (text) => row.noteOnRow(text)),
  u: () => row.undo(),
  x: () => row.sheet.submitted || setAside("skip", "Why do you skip this row?"),
  f: () => setAside("flag", "What should a lead look at?"),
  Enter: submit,
};
const KEYS_ANYWHERE = {
  b: goBack,
  c: () => byId("context-card").toggleAttribute("open"),
  g: toggleGuidelines,
  PageDown: () => row && turnPage(textToRead(row.step), 1),
  PageUp: () => row && turnPage(textToRead(row.step), -1),
  "?": () => byId("keys").showModal(),
};

/** The change that a key makes to the row, if it makes one. */
function changeFor(key) {
  if (!row) return null;
  const choice = /^[1-9]$/.test(key) && row.step.verdicts[key - 1];
  if (!choice) return KEYS_ON_A_ROW[key];
  const [verdict] = choice;
  return () => row.give(verdict);
}

/** Returns whether the page uses the key. */
function press(key) {
  const change = changeFor(key);
  if (isBusy) return Boolean(change);
  if (change) act(change);
  else KEYS_ANYWHERE[key]?.();
  return Boolean(change || KEYS_ANYWHERE[key]);
}

document.addEventListener("keydown", (event) => {
  if (event.target === byId("asked") && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    return event.target.form.requestSubmit();
  }
  const key = document.querySelector("dialog[open]") ? null : shortcut(event);
  const isForControl = key === "Enter" && event.target.closest("a, button");
  // A key that is held down may move, but it may not label row after row.
  const isHeld = event.repeat && !/^((Arrow|Page)(Up|Down)|[jk[\]])$/.test(key);
  if (key && !isForControl && !isHeld && press(key)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("main button");
  if (!button) return;
  const { press: key, index, step } = button.dataset;
  if (event.detail) button.blur(); // so that Enter submits, and does not click it again
  if (key) press(key);
  else if (index && !isBusy) act(() => row.goTo(row.stepIndex, Number(index)));
  else if (step && !isBusy) act(() => row.openStep(Number(step)));
});

// A closed dialog's field keeps the focus for a moment, and would swallow the next key.
byId("asking").addEventListener("submit", (event) => event.defaultPrevented || byId("asked").blur());
byId("asking").addEventListener("cancel", () => byId("asked").blur());
byId("cancel").addEventListener("click", () => byId("asking").close());
addEventListener("resize", revealAll);
// The page may be about to close, and the annotator may go on at another computer.
document.addEventListener("visibilitychange", () => {
  if (document.hidden && saver?.pending) saver.flush();
});

document.addEventListener("mouseup", () => {
  if (!row?.step.evidence || isBusy) return;
  for (const element of document.querySelectorAll("[data-chunk]")) {
    const selected = selectedIn(element);
    if (!selected) continue;
    getSelection().removeAllRanges();
    return act(() => row.mark({ chunk: Number(element.dataset.chunk), ...selected, origin: "selected" }));
  }
});

// The same row in a second tab follows this one.
addEventListener("storage", ({ key, newValue }) => {
  if (key !== saver?.key) return;
  if (newValue === null) return location.replace(queue);
  saver.pending = null;
  row.adopt(JSON.parse(newValue).work);
  lastSaved = snapshot();
  paint(row);
  update({});
});

openSheet(start.sheet);
