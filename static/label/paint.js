// Draws a row. Everything that came from a file goes in as text, never as markup.

import { reveal } from "../scrolling.js";
import { slice } from "./text.js";

export const byId = (id) => document.getElementById(id);
const TONES = JSON.parse(byId("tones").textContent);
const MINOR_VERDICTS = ["not_a_claim", "unsure"];
const SHAPING = [["e", "edit"], ["s", "split"], ["m", "merge"], ["a", "add"], ["d", "remove"]];

export const isScale = (step) => step.verdicts.every(([verdict]) => /^\d+$/.test(verdict));

/** Creates an element. `properties.data` becomes its dataset, and falsy children are left out. */
export function make(tag, properties, ...children) {
  const { data, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  Object.assign(element.dataset, data);
  element.append(...children.filter(Boolean));
  return element;
}

export function paint(row) {
  const { sheet, step, subject } = row;
  byId("question").textContent = sheet.question;
  // The answer plays no part when the reference's claims are held against the chunks.
  byId("answer-card").hidden = step.list === "reference" && step.evidence;
  byId("reference-card").hidden = !step.reference;
  byId("chunks-card").hidden = step.reference && !step.evidence;
  byId("passage-help").hidden = byId("passage-keys").hidden = !step.evidence;
  byId("passage-help").textContent = passageHelp(row);
  for (const part of ["answer", "reference"]) {
    const isHidden = byId(`${part}-card`).hidden;
    byId(part).replaceChildren(...withMark(isHidden ? "" : sheet[part], step.list === part && subject));
  }
  byId("prompt").textContent = step.prompt;
  byId("steps").replaceChildren(...(sheet.steps.length > 1 ? stepButtons(row) : []));
  byId("items").replaceChildren(...row.subjects.map((_, index) => itemElement(row, index)));
  if (!subject) byId("items").append(make("p", { className: "soft" }, "Nothing to label in this step."));
  byId("chunks").replaceChildren(...sheet.chunks.map((_, index) => chunkElement(row, index)));
  if (!sheet.chunks.length) byId("chunks").append(make("p", {}, "Nothing was retrieved."));
  byId("place").textContent = row.subjects.length > 1 ? `${row.index + 1} of ${row.subjects.length}` : "";
  byId("row-note").replaceChildren(...(row.work.note ? ["Your note: ", isolated(row.work.note)] : []));
  byId("submit").textContent = sheet.submitted ? "Save and next ⏎" : "Submit and next ⏎";
  byId("skip").hidden = sheet.submitted;
  const shown = byId("sheet").dataset;
  if (shown.key !== sheet.key) paintContext(sheet.context);
  if (shown.key !== sheet.key || shown.asks !== step.name) {
    for (const box of document.querySelectorAll(".side:not(#guidelines) .scrolls")) box.scrollTop = 0;
  }
  Object.assign(shown, { key: sheet.key, asks: step.name });
  revealAll();
}

function paintContext(messages) {
  byId("context-card").hidden = !messages.length;
  byId("context").replaceChildren(...messages.map(({ role, name = "", arguments: callArguments = "", text }) => {
    const call = role === "tool" && make("code", {}, `${name}(${callArguments})`);
    const body = make("div", { className: "text", dir: "auto" }, call, text);
    return make("div", { className: "chunk" }, make("span", { className: "tag" }, role), body);
  }));
}

export function revealAll() {
  document.querySelectorAll("#items .on, #chunks .on:not(:has(mark)), #sheet mark").forEach(reveal);
}

/** Text that may run right to left, inside a sentence of ours. */
const isolated = (text) => make("bdi", {}, text);

function passageHelp({ evidence }) {
  if (!evidence) return "No passage is marked. If there is evidence, select it.";
  if (evidence.origin === "selected") return "You selected this passage as evidence.";
  return "A suggestion, which says nothing about the verdict. Select text to mark your own.";
}

function withMark(text, span) {
  if (!span || span.start === null) return [text];
  const middle = make("mark", {}, slice(text, span.start, span.end));
  return [slice(text, 0, span.start), middle, slice(text, span.end)];
}

function stepButtons(row) {
  return row.sheet.steps.map((step, index) => {
    const properties = { ariaPressed: String(index === row.stepIndex), data: { step: index } };
    return make("button", properties, row.unlabelledIn(step).length ? "" : "✓ ", step.title);
  });
}

function chunkElement(row, index) {
  const evidence = row.evidence?.chunk === index && row.evidence;
  const isOn = evidence || (row.step.list === "chunks" && row.index === index);
  const text = withMark(row.sheet.chunks[index].text, evidence);
  return make(
    "div",
    { className: isOn ? "item chunk on" : "item chunk" },
    make("span", { className: "tag" }, String(index + 1)),
    make("div", { className: "text", dir: "auto", data: { chunk: index } }, ...text),
  );
}

function itemElement(row, index) {
  const { step } = row;
  const subject = row.subjects[index];
  const label = subject.labels[step.name];
  const title = subject.text ?? (step.list === "chunks" ? `Chunk ${index + 1}` : step.title);
  const isSpared = !label && subject.spared.includes(step.name);
  const summary = [
    make("span", { className: "text", dir: "auto" }, title),
    label?.note && make("span", { className: "soft" }, "note"),
    label?.evidence && make("span", { className: "soft" }, `chunk ${label.evidence.chunk + 1}`),
    label && verdictTag(step, label.verdict),
    isSpared && make("span", { className: "soft" }, "needs no more labels"),
  ];
  if (index !== row.index) return make("button", { className: "item", data: { index } }, ...summary);
  return make("div", { className: "item on", ariaCurrent: "true" }, ...summary, ...controls(row));
}

function verdictTag(step, verdict) {
  const [tone, mark] = TONES[verdict] && !isScale(step) ? TONES[verdict] : ["", ""];
  return make("span", { className: `tag ${tone}` }, `${mark} ${new Map(step.verdicts).get(verdict)}`.trim());
}

function controls(row) {
  const { step, subject, label } = row;
  const keyButton = (key, words, properties) =>
    make("button", { data: { press: key }, ...properties }, make("kbd", {}, key.toUpperCase()), ` ${words}`);
  const mainButtons = [];
  const quietButtons = [];
  step.verdicts.forEach(([verdict, words], index) => {
    const key = String(index + 1);
    const ariaPressed = String(label?.verdict === verdict);
    if (MINOR_VERDICTS.includes(verdict)) {
      quietButtons.push(keyButton(key, words.toLowerCase(), { className: "quiet", ariaPressed }));
    } else {
      mainButtons.push(keyButton(key, words, { className: "", ariaPressed }));
    }
  });
  for (const [key, words] of [...(row.mayShape ? SHAPING : []), ["n", "note"]]) {
    quietButtons.push(keyButton(key, words, { className: "quiet" }));
  }
  const paragraph = (...parts) => make("p", { className: "soft text" }, ...parts);
  const invitation = row.mayShape ? " Press E to complete it as a full statement." : "";
  return [
    subject.fragment && paragraph("A fragment. Read it as the answer to “", isolated(row.sheet.question), `”${invitation}`),
    step.name === "support" && subject.hint && paragraph("A model suggests ", verdictTag(step, subject.hint.verdict)),
    row.noteText && paragraph("Your note: ", isolated(row.noteText)),
    make("div", { className: "line" }, ...mainButtons),
    make("div", { className: "line" }, ...quietButtons),
  ];
}
