// Holds the row that is being labelled: the work, the cursor and the undo stack. It touches no DOM.

import { contentOf, restoreDraft } from "./drafts.js";
import { overlap, slice } from "./text.js";

const WITH_EVIDENCE = ["supported", "contradicted"];

/** Thrown for an action that is not possible now. The message is for the annotator. */
export class Refusal extends Error {}

export const isSamePassage = (first, second) =>
  ["chunk", "start", "end"].every((field) => first?.[field] === second?.[field]);

export class Row {
  constructor(sheet, saved, suggestions) {
    Object.assign(this, { sheet, suggestions, undoable: [] });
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
  get hasClaims() { return ["answer", "reference"].includes(this.step.list); }
  get mayShape() { return this.sheet.shapes.includes(this.step.list); }
  get takesEvidence() { return this.step.evidence && Boolean(this.subject); }
  get hint() { return this.step.name === "support" ? this.subject?.hint : null; }
  get isChanged() { return contentOf(this.sheet, this.work) !== contentOf(this.sheet, this.sheet.work); }

  goTo(stepIndex, index) {
    this.stepIndex = Math.max(0, Math.min(stepIndex, this.sheet.steps.length - 1));
    this.index = Math.max(0, Math.min(index, this.subjects.length - 1));
    // `chosen` is the annotator's own choice of evidence, and null if they chose to have none.
    this.chosen = WITH_EVIDENCE.includes(this.label?.verdict) ? this.label.evidence : undefined;
    // A passage that does not come close is only looked at, until they take it.
    this.lookedAt = null;
    this.justGivenBad = null;
    if (this.takesEvidence) this.suggestions.fetchFrom(this.step.list, this.subjects, this.index);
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
    const evidence = WITH_EVIDENCE.includes(verdict) ? this.evidence : null;
    if (this.step.evidence && verdict === "contradicted" && !evidence) {
      const how = this.lookedAt ? "Press V to take the outlined passage" : "Click or select the passage, or search with /";
      throw new Refusal(`Contradicted needs evidence. ${how}, then press 3.`);
    }
    this.remember();
    const note = this.noteText;
    const kinds = this.kindsOf(this.step, this.subject);
    const badPlace = this.step.verdicts_with_kinds.includes(verdict) ? [this.stepIndex, this.index] : null;
    this.subject.labels[this.step.name] = { verdict, evidence, note };
    this.placeKinds(this.step, this.subject, kinds);
    const later = this.unlabelledIn(this.step).find((index) => index > this.index);
    const next = later === undefined ? this.firstUnlabelled() : [this.stepIndex, later];
    this.goTo(...(next ?? [this.stepIndex, this.index + 1]));
    this.justGivenBad = badPlace;
  }

  kindsOf({ name }, subject) {
    return subject.labels[name]?.kinds ?? subject.heldKinds?.[name] ?? [];
  }

  setKinds(step, subject, kinds) {
    this.remember();
    this.placeKinds(step, subject, kinds);
  }

  /** Without a bad verdict the kinds are held beside the label, where they wait for one. */
  placeKinds({ name, verdicts_with_kinds: badVerdicts }, subject, kinds) {
    const label = subject.labels[name];
    if (badVerdicts.includes(label?.verdict)) label.kinds = kinds;
    else subject.heldKinds = { ...subject.heldKinds, [name]: kinds };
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

  /** The claim's likely `passages` and `cited` sources, if the step takes evidence and they have come. */
  get suggested() {
    return this.takesEvidence ? this.suggestions.of(this.step.list, this.subject) : undefined;
  }

  get likelyPassages() {
    return this.suggested?.passages ?? [];
  }

  /** The passage that a verdict of Supported or Contradicted would be stored with. */
  get evidence() {
    if (!this.takesEvidence || this.lookedAt) return null;
    if (this.chosen !== undefined) return this.chosen;
    const [likeliest] = this.likelyPassages;
    return this.hint?.evidence ?? (likeliest ? this.asEvidence(likeliest, "suggested") : null);
  }

  asEvidence({ chunk, start, end }, origin) {
    return { chunk, start, end, text: slice(this.sheet.chunks[chunk].text, start, end), origin };
  }

  /** Makes a passage the evidence, also of a verdict that is given already. Null takes it away. */
  mark(passage, origin = "selected") {
    if (!this.takesEvidence) return;
    if (!passage && this.label?.verdict === "contradicted") {
      throw new Refusal("Contradicted needs evidence. Mark another passage, or change the verdict.");
    }
    this.chosen = passage && this.asEvidence(passage, origin);
    this.lookedAt = null;
    if (WITH_EVIDENCE.includes(this.label?.verdict)) {
      this.remember();
      this.label.evidence = this.chosen;
    }
  }

  /** The sentences of a source that a stretch of it reaches into, as one passage. */
  sentencesAround(stretch) {
    const sentences = this.sheet.chunks[stretch.chunk].sentences.map(([start, end]) => ({ start, end }));
    const reached = sentences.filter((sentence) => overlap(sentence, stretch));
    return reached.length ? { chunk: stretch.chunk, start: reached[0].start, end: reached.at(-1).end } : null;
  }

  /** Walks the likely passages, and then the other sentences, with those of a cited source first. */
  nextPassage(by) {
    if (!this.takesEvidence) return;
    const likely = this.likelyPassages;
    const isLikely = (sentence) => likely.some((passage) => isSamePassage(passage, sentence));
    const sentences = this.sheet.chunks.flatMap((source, chunk) =>
      source.sentences.map(([start, end]) => ({ chunk, start, end })),
    );
    const isCited = ({ chunk }) => Number(this.suggested?.cited.includes(chunk) ?? false);
    const others = sentences.filter((sentence) => !isLikely(sentence));
    const passages = [...likely, ...others.sort((first, second) => isCited(second) - isCited(first))];
    const shown = this.lookedAt ?? this.evidence;
    const at = passages.findIndex((passage) => isSamePassage(passage, shown));
    const next = passages.at(at < 0 ? 0 : (at + by) % passages.length);
    if (likely.includes(next)) this.mark(next, "suggested");
    else if (next) this.lookedAt = next;
  }
}
