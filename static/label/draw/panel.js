// Draws the panel that asks for a verdict: what is judged, as it will be stored, and the keys.

import { byId, drawIfChanged, isolated, make, setText } from "../dom.js";
import { drawKinds } from "../kinds.js";
import { wordsOf } from "../runs.js";
import { passageHelp } from "./sources.js";
import { verdictTag } from "./verdicts.js";

const MINOR_VERDICTS = ["not_a_claim", "unsure"];

export function drawPanel(row) {
  const { sheet, step } = row;
  setText(byId("subject"), titleOf(row));
  // The buttons say enough about the first step, and a step about the row has its prompt as its title.
  setText(byId("prompt"), step.name === "support" || step.list === "row" ? "" : step.prompt);
  byId("remarks").replaceChildren(...remarks(row).filter(Boolean));
  drawKinds(row);
  byId("quoted").replaceChildren(...(row.takesEvidence ? quotedPassage(row) : []));
  drawVerdictButtons(row);
  for (const button of document.querySelectorAll("[data-shapes]")) button.hidden = !row.mayShape;
  for (const button of document.querySelectorAll("[data-evidence]")) button.hidden = !row.takesEvidence;
  setText(byId("submit"), sheet.submitted ? "Save and next ⏎" : "Submit and next ⏎");
  for (const button of document.querySelectorAll("[data-press=x]")) button.hidden = sheet.submitted;
}

function titleOf({ step, subject, subjects, index }) {
  if (!subject) return "Nothing to label in this step.";
  if (step.list === "row") return step.prompt;
  return step.list === "chunks" ? `Chunk ${index + 1} of ${subjects.length}` : subject.text;
}

function remarks(row) {
  const { step, subject, label, hint } = row;
  const remark = (...parts) => make("p", { className: "soft" }, ...parts);
  const invitation = row.mayShape ? " Press E to complete it as a full statement." : "";
  return [
    step.guidelines && make("p", { className: "soft text", dir: "auto" }, step.guidelines),
    subject?.fragment && remark("A fragment. Read it as the answer to “", isolated(row.sheet.question), `”${invitation}`),
    hint && remark("A model suggests ", verdictTag(step, hint.verdict)),
    !label && subject?.spared.includes(step.name) && remark("This needs no more labels."),
    row.noteText && remark("Your note: ", isolated(row.noteText)),
    row.work.note && remark("Your note on the row: ", isolated(row.work.note)),
  ];
}

/** A phone has no room for the sources beside the answer, so the panel quotes the passage. */
function quotedPassage(row) {
  const passage = row.lookedAt ?? row.evidence;
  if (!passage) return [make("span", { className: "soft" }, passageHelp(row))];
  const source = row.sheet.chunks[passage.chunk];
  const state = row.lookedAt ? "not close" : passage.origin;
  const cited = row.suggested?.cited.includes(passage.chunk) && "cited";
  const about = [`In ${source.title}`, cited, state].filter(Boolean).join(", ");
  return [make("span", { className: "soft" }, `${about}: `), isolated(wordsOf(source, passage))];
}

/** The buttons stay the same elements within a step, so that one with the focus keeps it. */
function drawVerdictButtons({ step, subject, label }) {
  const verdicts = subject ? step.verdicts : [];
  drawIfChanged(byId("verdicts"), verdicts, () => {
    const buttons = verdicts.map(([verdict, words], index) => {
      const key = String(index + 1);
      const isMinor = MINOR_VERDICTS.includes(verdict);
      const properties = { className: isMinor ? "quiet" : "", data: { press: key, verdict } };
      const shownWords = isMinor ? words.toLowerCase() : words;
      return make("button", properties, words !== key && make("kbd", {}, key), ` ${shownWords}`);
    });
    byId("verdicts").replaceChildren(...buttons.filter((button) => !button.className));
    byId("minor-verdicts").replaceChildren(...buttons.filter((button) => button.className));
  });
  for (const button of byId("panel").querySelectorAll("[data-verdict]")) {
    button.ariaPressed = String(button.dataset.verdict === label?.verdict);
  }
}
