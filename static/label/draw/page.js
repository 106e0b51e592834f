// Draws a row: decides what each side of the page shows in this step, and has it drawn.

import { byId, drawIfChanged, make, setText } from "../dom.js";
import { fill } from "../runs.js";
import { drawClaims } from "./claims.js";
import { drawPanel } from "./panel.js";
import { follow } from "./scroll.js";
import { drawSources } from "./sources.js";

const TITLES = { answer: "Answer", reference: "Reference" };

export function drawPage(row, view) {
  const { sheet, step } = row;
  const part = step.list === "reference" ? "reference" : "answer";
  // A step holds its claims against either the sources or the other text, and shows only that one.
  const otherPart = step.reference && !step.evidence ? { answer: "reference", reference: "answer" }[part] : null;
  setText(byId("question"), sheet.question);
  drawIfChanged(byId("context"), sheet.key, () => drawEarlierTurns(sheet.background));
  drawSteps(row);
  const place = row.hasClaims && row.subject ? ` · claim ${row.index + 1} of ${row.subjects.length}` : "";
  setText(byId("text-title"), TITLES[part] + place);
  byId("show-stored").ariaPressed = String(view.asStored);
  drawClaims(row, part, view);
  drawOtherText(sheet, otherPart, view);
  byId("sources-card").hidden = Boolean(otherPart);
  drawSources(row, view);
  drawPanel(row);
  follow(row, view);
}

function drawOtherText(sheet, part, { asStored }) {
  const element = byId("other-text");
  byId("other-card").hidden = !part;
  setText(byId("other-title"), TITLES[part] ?? "");
  drawIfChanged(element, [sheet.key, part, asStored], () => {
    if (part) fill(element, sheet.texts[part], { asStored });
    else element.replaceChildren();
  });
}

function drawSteps(row) {
  const steps = row.sheet.steps.length > 1 ? row.sheet.steps : [];
  const titles = steps.map((step) => (row.unlabelledIn(step).length ? step.title : `✓ ${step.title}`));
  drawIfChanged(byId("steps"), [titles, row.stepIndex], () => {
    const buttons = titles.map((title, step) =>
      make("button", { ariaPressed: String(step === row.stepIndex), data: { step } }, title),
    );
    byId("steps").replaceChildren(...buttons);
  });
}

const counted = (count, noun) => count && `${count} ${noun}${count === 1 ? "" : "s"}`;

function drawEarlierTurns(messages) {
  byId("context-card").hidden = !messages.length;
  const calls = messages.filter(({ role }) => role === "tool").length;
  const counts = [counted(messages.length - calls, "earlier turn"), counted(calls, "tool call")];
  setText(byId("context-title"), counts.filter(Boolean).join(" and "));
  const elements = messages.map((message) => {
    const call = message.call && make("code", {}, message.call);
    const body = make("div", { className: "text", dir: "auto" }, call, message.text);
    if (message.html !== null) {
      body.classList.add("markdown");
      fill(body, message, { asStored: false });
    }
    return make("div", { className: "chunk" }, make("span", { className: "tag" }, message.role), body);
  });
  byId("context").replaceChildren(...elements);
}
