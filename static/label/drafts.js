// Compares a draft with what the server has, and fits it to the row as that is now.

const LISTS = ["answer", "reference", "chunks", "row"];

/** All of the work that a submit would store, as text that can be compared. */
export function contentOf(sheet, work) {
  const labelContent = ({ verdict, evidence, note, kinds = [] }) => [verdict, evidence?.chunk, evidence?.start, evidence?.end, note, kinds.toSorted()];
  const subjects = LISTS.flatMap((list) => work[list]);
  const labelled = subjects.map(({ text, labels }) => [text, sheet.steps.map(({ name }) => labelContent(labels[name] ?? {}))]);
  return JSON.stringify([labelled, work.note]);
}

/** A draft, fitted to the row as it is now, and those of its claims that the row does not have. */
export function restoreDraft(sheet, saved) {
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
      subject.heldKinds = twin?.heldKinds;
    }
    const isAsked = sheet.steps.some((step) => step.list === list);
    if (isAsked && (sameReference || list === "answer")) setAside.push(...earlier);
  }
  return { work: { ...work, note: saved.note, seconds: saved.seconds }, setAside };
}
