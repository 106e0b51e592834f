// Holds the row that is being labelled: the work, the cursor and the undo stack. It touches no DOM.

import { length, ranked, sentencesOf, slice } from "./text.js";

const LISTS = ["answer", "reference", "chunks", "row"];
const WITH_EVIDENCE = ["supported", "contradicted"];

/** Thrown for an action that is not possible now. The message is for the annotator. */
export class Refusal extends Error {}

export class Row {
  constructor(sheet, saved) {
    this.sheet = sheet;
    this.sentences = sentencesOf(sheet.chunks);
    this.undoable = [];
    this.adopt(saved);
  }

  /** Starts from a saved draft or, without one, from the sheet. */
  adopt(saved) {
    const { work, setAside } = saved
      ? restoreDraft(this.sheet, saved)
      : { work: structuredClone(this.sheet.work), setAside: [] };
    const usesReference = this.sheet.steps.some((step) => step.reference);
    Object.assign(this, { work, setAside });
    this.hasNewReference = Boolean(saved) && usesReference && saved.reference_version !== work.reference_version;
    this.goTo(...(this.firstUnlabelled() ?? [0, 0]));
  }

  get step() { return this.sheet.steps[this.stepIndex]; }
  get subjects() { return this.work[this.step.list]; }
  get subject() { return this.subjects[this.index]; }
  get label() { return this.subject?.labels[this.step.name]; }
  get mayShape() { return this.sheet.shapes.includes(this.step.list); }
  get isChanged() { return contentOf(this.sheet, this.work) !== contentOf(this.sheet, this.sheet.work); }

  goTo(stepIndex, index) {
    this.stepIndex = Math.max(0, Math.min(stepIndex, this.sheet.steps.length - 1));
    this.index = Math.max(0, Math.min(index, this.subjects.length - 1));
    this.passages = this.step.evidence && this.subject ? ranked(this.subject.text, this.sentences) : [];
    const closest = this.passages[0]?.shared ? this.passages[0].evidence : null;
    const hinted = this.step.name === "support" ? this.subject?.hint?.evidence : null;
    this.evidence = this.label?.evidence ?? hinted ?? closest;
  }

  /** Goes to the step's first missing verdict. The reference stays hidden while it could sway another. */
  openStep(stepIndex) {
    const { steps } = this.sheet;
    const unfinished = steps.find((step) => !step.reference && this.unlabelledIn(step).length);
    if (steps[stepIndex].reference && unfinished) {
      throw new Refusal(`That step shows the reference. Finish “${unfinished.title}” first.`);
    }
    this.goTo(stepIndex, this.unlabelledIn(steps[stepIndex])[0] ?? 0);
  }

  /** The places, in the step's list, that still need a verdict. */
  unlabelledIn({ name, list }) {
    const needsVerdict = (subject) => !subject.labels[name] && !subject.spared.includes(name);
    return this.work[list].flatMap((subject, index) => (needsVerdict(subject) ? [index] : []));
  }

  firstUnlabelled() {
    const stepIndex = this.sheet.steps.findIndex((step) => this.unlabelledIn(step).length);
    return stepIndex < 0 ? null : [stepIndex, this.unlabelledIn(this.sheet.steps[stepIndex])[0]];
  }

  remember() {
    this.undoable.push([structuredClone(this.work), this.stepIndex, this.index]);
  }

  undo() {
    if (!this.undoable.length) throw new Refusal("Nothing to undo. B goes back to the last row.");
    const [work, ...place] = this.undoable.pop();
    this.work = { ...work, seconds: this.work.seconds };
    this.goTo(...place);
  }

  give(verdict) {
    if (!this.subject) throw new Refusal("There is nothing to label in this step.");
    const evidence = this.step.evidence && WITH_EVIDENCE.includes(verdict) ? this.evidence : null;
    if (this.step.evidence && verdict === "contradicted" && !evidence) {
      throw new Refusal("Contradicted needs evidence. Press ] or select the passage, then 3.");
    }
    this.remember();
    const note = this.noteText;
    this.subject.labels[this.step.name] = { verdict, evidence, note };
    const later = this.unlabelledIn(this.step).find((index) => index > this.index);
    const next = later === undefined ? this.firstUnlabelled() : [this.stepIndex, later];
    this.goTo(...(next ?? [this.stepIndex, this.index + 1]));
  }

  get noteText() {
    return this.label?.note ?? this.subject?.notes?.[this.step.name] ?? "";
  }

  note(text) {
    this.remember();
    if (this.label) this.label.note = text;
    else this.subject.notes = { ...this.subject.notes, [this.step.name]: text };
  }

  noteOnRow(text) {
    this.remember();
    this.work.note = text;
  }

  mark(evidence) {
    if (!this.step.evidence || !this.subject) return;
    this.evidence = evidence;
    if (WITH_EVIDENCE.includes(this.label?.verdict)) {
      this.remember();
      this.label.evidence = evidence;
    }
  }

  nextPassage(by) {
    const count = this.passages.length;
    const isMarked = ({ evidence }) => evidence.chunk === this.evidence?.chunk && evidence.start === this.evidence?.start;
    const at = this.passages.findIndex(isMarked);
    if (count) this.mark(this.passages[at < 0 ? 0 : (at + by + count) % count].evidence);
  }

  requireShaping() {
    if (!["answer", "reference"].includes(this.step.list)) throw new Refusal("This step has no claims.");
    if (!this.mayShape) throw new Refusal("These claims are fixed. Press F to ask a lead to revise them.");
  }

  /** Put new claims in the place of `count` claims. A new wording needs a new verdict. */
  reshape(index, count, wordings) {
    this.requireShaping();
    if (this.subjects.length - count + wordings.length === 0) {
      throw new Refusal("One claim has to stay. If it states nothing, press 4.");
    }
    this.remember();
    const claims = wordings.map((wording) => ({ ...wording, id: null, labels: {}, spared: [] }));
    this.subjects.splice(index, count, ...claims);
    this.goTo(this.stepIndex, index);
  }

  reword(text) {
    const { start, end } = this.subject;
    if (text && text !== this.subject.text) this.reshape(this.index, 1, [{ text, start, end }]);
  }

  split(first, second) {
    if (!first || !second) throw new Refusal("Put the caret where the second claim begins.");
    const { start, end } = this.subject;
    const source = start === null ? "" : slice(this.sheet[this.step.list], start, end);
    const located = (text) => {
      const at = source.indexOf(text);
      const from = start + length(source.slice(0, at));
      return at < 0 ? { text, start, end } : { text, start: from, end: from + length(text) };
    };
    this.reshape(this.index, 1, [located(first), located(second)]);
  }

  merge() {
    this.requireShaping();
    const index = Math.min(this.index, this.subjects.length - 2);
    if (index < 0) throw new Refusal("There is no other claim to merge with.");
    const both = this.subjects.slice(index, index + 2);
    const ends = both.flatMap(({ start, end }) => (start === null ? [] : [start, end]));
    const [start, end] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [null, null];
    this.reshape(index, 2, [{ text: both.map((claim) => claim.text).join(" "), start, end }]);
  }

  add(wording) {
    this.reshape(Math.min(this.index + 1, this.subjects.length), 0, [wording]);
  }
}

/** All of the work that a submit would store, as text that can be compared. */
function contentOf(sheet, work) {
  const labelContent = ({ verdict, evidence, note }) => [verdict, evidence?.chunk, evidence?.start, evidence?.end, note];
  const subjects = LISTS.flatMap((list) => work[list]);
  const labelled = subjects.map(({ text, labels }) => [text, sheet.steps.map(({ name }) => labelContent(labels[name] ?? {}))]);
  return JSON.stringify([labelled, work.note]);
}

/** A draft, fitted to the row as it is now, and those of its claims that the row does not have. */
function restoreDraft(sheet, saved) {
  const work = structuredClone(sheet.work);
  const sameReference = saved.reference_version === work.reference_version;
  const stillAsked = (labels) =>
    Object.fromEntries(
      sheet.steps
        .filter((step) => labels[step.name] && (sameReference || !step.reference))
        .map((step) => [step.name, labels[step.name]]),
    );
  const setAside = [];
  for (const list of LISTS) {
    const earlier = structuredClone(saved[list]);
    if (sheet.shapes.includes(list) && earlier.length && (sameReference || list === "answer")) {
      work[list] = earlier.map((claim) => ({ ...claim, labels: stillAsked(claim.labels) }));
      continue;
    }
    for (const subject of work[list]) {
      const at = earlier.findIndex(({ text }) => text === subject.text);
      const [twin] = at < 0 ? [] : earlier.splice(at, 1);
      Object.assign(subject.labels, stillAsked(twin?.labels ?? {}));
      subject.notes = twin?.notes;
    }
    const isAsked = sheet.steps.some((step) => step.list === list);
    if (isAsked && (sameReference || list === "answer")) setAside.push(...earlier);
  }
  return { work: { ...work, note: saved.note, seconds: saved.seconds }, setAside };
}
