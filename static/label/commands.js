// Says what each key does. A button with `data-press` does the same as its key.

import { ask } from "./asking.js";
import { byId } from "./dom.js";
import { readOn, showOtherSide } from "./draw/scroll.js";
import { openKinds } from "./kinds.js";
import { Refusal } from "./row.js";
import { Search } from "./search.js";
import { clearSelection, selectedPassage, selectedWording } from "./selection.js";
import * as shaping from "./shaping.js";
import { likelyCut } from "./text.js";

/** Asks for text, and gives it to `change`, which may refuse it. */
function askFor(session, question, change) {
  const about = session.row.sheet.question;
  ask({ about, ...question }, (field) =>
    session.act(() => change(field.value.trim(), field), { showsRefusal: false }),
  );
}

function rewordClaim(row, session) {
  shaping.requireShaping(row);
  if (!row.subject) return;
  askFor(session, { title: "Reword the claim", text: row.subject.text }, (text) => shaping.reword(row, text));
}

function splitClaim(row, session) {
  shaping.requireShaping(row);
  if (!row.subject) return;
  const { text } = row.subject;
  askFor(session, { title: "Split the claim at the caret", text, caret: likelyCut(text) }, (_, field) => {
    const { value, selectionStart: caret } = field;
    shaping.split(row, value.slice(0, caret).trim(), value.slice(caret).trim());
  });
}

function addClaim(row, session) {
  shaping.requireShaping(row);
  const selected = selectedWording(row);
  clearSelection();
  if (selected) return shaping.add(row, selected);
  askFor(session, { title: "Add a claim", text: "" }, (text) => text && shaping.add(row, { text, start: null, end: null }));
}

function noteOnLabel(row, session) {
  if (row.subject) askFor(session, { title: "Note on this label", text: row.noteText }, (text) => row.note(text));
}

function noteOnRow(row, session) {
  askFor(session, { title: "Note on the row", text: row.work.note }, (text) => row.noteOnRow(text));
}

function setAside(session, action, title) {
  askFor(session, { title, text: "" }, (reason) => {
    if (!reason) throw new Refusal(`To ${action} a row, give a reason.`);
    session.leave(action, { reason });
  });
}

function submit(row, session) {
  const place = row.firstUnlabelled();
  if (!place) return session.leave("submit", row.work);
  row.goTo(...place);
  throw new Refusal("This one still needs a verdict.");
}

/** Makes the selected text the evidence, and returns whether there was any. */
export function takeSelection(row) {
  const passage = selectedPassage(row);
  if (!passage) return false;
  clearSelection();
  row.mark(passage);
  return true;
}

/** Takes the selection or the outlined passage as evidence. With neither, it takes the mark away. */
function toggleEvidence(row) {
  if (takeSelection(row)) return;
  if (!row.lookedAt && !row.evidence) throw new Refusal("No passage is selected or outlined.");
  row.mark(row.lookedAt);
}

function giveVerdict(row, { view }, verdict) {
  takeSelection(row);
  row.give(verdict);
  view.search = null;
}

function openSearch(row, session) {
  if (byId("sources-card").hidden) throw new Refusal("This step does not use the sources.");
  session.view.search ??= new Search(row.sheet.chunks);
  session.draw(); // The field can take the focus only once it is shown.
  byId("query").focus();
  byId("query").select();
}

/** From the queue it opens the row that was last finished, and from there the one before. */
function goBack({ row }) {
  const { queue, back } = byId("sheet").dataset;
  if (!row) return location.assign(back);
  location.assign(`${back}?${location.pathname === queue ? "besides" : "from"}=${row.sheet.row}`);
}

function toggleGuidelines(session) {
  const panel = byId("guidelines");
  panel.hidden = !panel.hidden && !session.situation.hasNewGuidelines;
  session.update({ hasNewGuidelines: false });
  session.draw();
  if (panel.hidden) return;
  session.saver?.flushSoon(); // The reply brings the guidelines as they are now.
  panel.scrollIntoView({ block: "nearest" });
}

function toggleEarlierTurns() {
  if (byId("context-card").toggleAttribute("open")) byId("context-card").scrollIntoView({ block: "nearest" });
}

const move = (by) => (row) => row.goTo(row.stepIndex, row.index + by);
const changeStep = (by) => (row) => row.sheet.steps[row.stepIndex + by] && row.openStep(row.stepIndex + by);

// Each of these gets the row and the session, and goes through `session.act`.
const KEYS_ON_A_ROW = {
  ArrowDown: move(1),
  ArrowUp: move(-1),
  j: move(1),
  k: move(-1),
  ArrowRight: changeStep(1),
  ArrowLeft: changeStep(-1),
  "]": (row) => row.nextPassage(1),
  "[": (row) => row.nextPassage(-1),
  "/": openSearch,
  Escape: (_, { view }) => (view.search = null),
  v: toggleEvidence,
  o: (_, { view }) => (view.asStored = !view.asStored),
  e: rewordClaim,
  s: splitClaim,
  m: (row) => shaping.merge(row),
  a: addClaim,
  i: (row) => shaping.addSkipped(row),
  d: (row) => shaping.remove(row),
  Delete: (row) => shaping.remove(row),
  n: noteOnLabel,
  r: noteOnRow,
  t: openKinds,
  u: (row) => row.undo(),
  x: (row, session) => row.sheet.submitted || setAside(session, "skip", "Why do you skip this row?"),
  f: (_, session) => setAside(session, "flag", "What should a lead look at?"),
  Enter: submit,
};
// Each of these gets the session, which may have no row.
const KEYS_ANYWHERE = {
  b: goBack,
  c: toggleEarlierTurns,
  g: toggleGuidelines,
  PageDown: ({ row }) => row && readOn(row.step, 1),
  PageUp: ({ row }) => row && readOn(row.step, -1),
  "?": () => byId("keys").showModal(),
  OtherSide: showOtherSide, // Only a button has this, on a phone.
};

/** The change that a key makes to the row, if it makes one. */
function changeFor(row, key) {
  const choice = /^[1-9]$/.test(key) && row.step.verdicts[key - 1];
  if (!choice) return KEYS_ON_A_ROW[key];
  const [verdict] = choice;
  return (_, session) => giveVerdict(row, session, verdict);
}

/** Returns whether the page uses the key. */
export function press(session, key) {
  const change = session.row && changeFor(session.row, key);
  if (session.isBusy) return Boolean(change);
  if (change) session.act((row) => change(row, session));
  else KEYS_ANYWHERE[key]?.(session);
  return Boolean(change || KEYS_ANYWHERE[key]);
}
