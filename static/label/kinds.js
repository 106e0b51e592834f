// The dialog in which an annotator gives a bad verdict its kinds of error.

import { byId, isolated, make, setText } from "./dom.js";
import { Refusal } from "./row.js";

const MOST_KINDS = 10; // The server has the same limit.
const TIMEOUT = 4000; // milliseconds

const dialog = byId("kinds");
const field = byId("kind");
let picker = null;

// The server decides which names are one kind. This only has to be close enough to filter a list.
const folded = (text) => text.normalize("NFKC").toUpperCase().toLowerCase().replace(/\s+/g, " ").trim();
const holds = (names, name) => names.some((other) => folded(other) === folded(name));

/** A verdict moves the cursor on, so a bad one that was just given is the one that gets the kind. */
function placeForKinds(row) {
  return row.justGivenBad ?? [row.stepIndex, row.index];
}

export function openKinds(row, session) {
  const [stepIndex, index] = placeForKinds(row);
  const step = row.sheet.steps[stepIndex];
  const subject = row.work[step.list][index];
  const verdict = subject?.labels[step.name]?.verdict;
  if (!subject || !step.verdicts_with_kinds.length) throw new Refusal("Kinds of error are for claims and whole rows.");
  if (verdict && !step.verdicts_with_kinds.includes(verdict)) throw new Refusal("Only a bad verdict has a kind of error.");
  setText(byId("kinds-about"), step.list === "row" ? step.prompt : subject.text);
  picker = new Picker(session, step, subject);
  field.value = "";
  dialog.showModal();
  // A phone's keyboard would cover the list, so there it waits for a tap on the field.
  if (!matchMedia("(pointer: coarse)").matches) field.focus();
  picker.draw();
}

/** For the panel: the kinds of the current claim, and of the bad verdict that was just given. */
export function drawKinds(row) {
  const kinds = row.subject ? row.kindsOf(row.step, row.subject) : [];
  const [stepIndex, index] = placeForKinds(row);
  const isCurrent = stepIndex === row.stepIndex && index === row.index;
  const step = row.sheet.steps[stepIndex];
  byId("add-kind").hidden = !step.verdicts_with_kinds.length;
  const lines = [];
  if (!isCurrent) lines.push(kindsLine("The last error: ", row.kindsOf(step, row.work[step.list][index])));
  if (!row.label) lines.push(kindsLine("If it is bad: ", kinds));
  else lines.push(kindsLine("Kind of error: ", row.label.kinds ?? []));
  byId("remarks").append(...lines.filter(Boolean));
}

function kindsLine(words, names) {
  const tags = names.flatMap((name) => [make("span", { className: "tag kind" }, isolated(name)), " "]);
  return names.length ? make("p", { className: "soft" }, words, ...tags) : null;
}

class Picker {
  constructor(session, step, subject) {
    Object.assign(this, { session, step, subject, known: [], active: -1, status: "Loading the list…" });
    this.loaded = this.load();
  }

  get chosen() { return this.session.row.kindsOf(this.step, this.subject); }

  /** The list is asked for each time, so it has what others have added or a lead has renamed. */
  async load() {
    const { sheet, work } = this.session.row;
    let offered = [];
    try {
      const response = await fetch(`${sheet.url}kinds/`, { signal: AbortSignal.timeout(TIMEOUT) });
      if (!response.ok) throw new Error(response.statusText);
      offered = (await response.json()).kinds;
      this.status = "";
    } catch {
      this.status = "The list could not be loaded. You can still type a kind.";
    }
    const onThisRow = sheet.steps.flatMap((step) => work[step.list].flatMap(({ labels }) => labels[step.name]?.kinds ?? []));
    for (const name of [...offered, ...onThisRow]) if (!holds(this.known, name)) this.known.push(name);
    if (picker === this) this.draw();
  }

  /** The known kinds that fit the text, the closest first, and then the text itself as a new kind. */
  options(text) {
    const typed = folded(text);
    const closeness = (name) => Number(folded(name) === typed) + Number(folded(name).startsWith(typed));
    const fits = (name) => typed.split(" ").every((word) => folded(name).includes(word));
    const options = this.known
      .filter((name) => fits(name) && (!holds(this.chosen, name) || folded(name) === typed))
      .sort((first, second) => closeness(second) - closeness(first) || first.localeCompare(second))
      .map((name) => ({ name, isNew: false }));
    if (typed && !holds(this.known, text)) options.push({ name: text.replace(/\s+/g, " ").trim(), isNew: true });
    return options;
  }

  move(by) {
    const count = this.options(field.value).length;
    if (count) this.active = this.active < 0 && by < 0 ? count - 1 : (this.active + by + count) % count;
    this.draw();
  }

  /** It waits for the list, or the first letters of a known kind would become a new one. */
  async takeActive() {
    const [text, active] = [field.value, this.active];
    if (text.trim()) await this.loaded;
    if (picker !== this) return;
    const option = this.options(text)[active];
    if (option) this.add(option.name);
    else close();
  }

  add(text) {
    const names = [...this.chosen];
    for (const name of text.split(";").map((part) => part.trim())) if (name && !holds(names, name)) names.push(name);
    if (names.length > MOST_KINDS) {
      this.status = `A verdict can have at most ${MOST_KINDS} kinds. Remove one first.`;
      return this.draw();
    }
    this.set(names);
    close();
  }

  remove(name) {
    this.set(this.chosen.filter((other) => other !== name));
    this.draw();
  }

  set(names) {
    this.session.act((row) => row.setKinds(this.step, this.subject, names));
  }

  draw() {
    const chips = this.chosen.map((name) =>
      make("button", { type: "button", ariaLabel: `Remove ${name}`, onclick: () => this.remove(name) }, isolated(name), " ✕"),
    );
    byId("chosen-kinds").replaceChildren(...chips);
    const options = this.options(field.value).map(({ name, isNew }, place) => {
      const properties = { id: `kind-${place}`, role: "option", ariaSelected: String(place === this.active) };
      const words = isNew && make("span", { className: "soft" }, "New kind: ");
      return make("li", { ...properties, onclick: () => this.add(name) }, words, isolated(name));
    });
    byId("known-kinds").replaceChildren(...options);
    byId("known-kinds").hidden = !options.length;
    field.ariaExpanded = String(options.length > 0);
    field.setAttribute("aria-activedescendant", options[this.active]?.id ?? "");
    options[this.active]?.scrollIntoView({ block: "nearest" });
    const advice = options.length || chips.length ? "" : "Type a short name that will fit other answers too, such as “wrong number”.";
    setText(byId("kinds-status"), this.status || advice);
  }
}

function close() {
  picker = null;
  document.activeElement?.blur(); // A closed dialog keeps the focus for a moment, and would swallow the next key.
  dialog.close();
}

field.addEventListener("input", () => {
  picker.active = field.value.trim() ? 0 : -1;
  picker.draw();
});
field.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const removes = event.key === "Backspace" && !field.value && !event.repeat && picker.chosen.length;
  if (event.isComposing || !(by || removes || event.key === "Enter")) return;
  event.preventDefault();
  event.stopPropagation(); // Once the dialog has closed, the same Enter would submit the row.
  if (by) picker.move(by);
  else if (removes) picker.remove(picker.chosen.at(-1));
  else picker.takeActive();
});
byId("kinds-done").addEventListener("click", () => picker.takeActive());
dialog.addEventListener("cancel", close);
// Another tab may replace the work, and this dialog would then change a claim that is gone.
addEventListener("storage", ({ key }) => key === picker?.session.saver.key && close());
