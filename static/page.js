// The little that the ordinary pages need. The labelling page has its own, under label/.

import { keyOf, shortcut } from "./keys.js";
import { letScrollingBoxesTakeFocus, reveal, turnPage } from "./scrolling.js";

const PAGING = { PageDown: 1, PageUp: -1 };
const beside = document.querySelector(".beside .scrolls");

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return event.target.blur(); // so that the keys work again
  if (beside?.matches("[data-paged] *") && PAGING[event.key] && !event.ctrlKey) {
    event.preventDefault();
    return turnPage(beside, PAGING[event.key]);
  }
  const key = event.repeat ? null : (changeOfMind(event) ?? shortcut(event));
  const target = key && document.querySelector(`[data-key="${key}"]`);
  if (!target) return;
  event.preventDefault();
  target.click();
});

/** The field that a choice has moved the focus to. Clicking into it makes it an ordinary one. */
let afterChoice = null;

/** Until something is typed in that field, another choice's key changes the choice. */
function changeOfMind(event) {
  if (event.target !== afterChoice || afterChoice.value) return null;
  const key = keyOf(event);
  return key && document.querySelector(`[data-then-focus][data-key="${key}"]`) ? key : null;
}

document.addEventListener("click", ({ target }) => {
  const { thenFocus, ticks } = target.dataset ?? {};
  afterChoice = thenFocus ? document.getElementById(thenFocus) : null;
  afterChoice?.focus();
  for (const box of ticks ? document.getElementsByName(ticks) : []) box.checked = target.checked;
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

/** Shows the fields that the chosen action needs. The others are neither checked nor sent. */
function showFieldsOf({ form, value }) {
  for (const fields of form.querySelectorAll("[data-action]")) {
    fields.hidden = fields.disabled = fields.dataset.action !== value;
  }
}

/** A decision starts from the evidence of someone who gave that verdict, until the lead picks. */
function offerEvidenceFor({ form, value }) {
  const { evidence } = form.elements;
  if (!evidence || evidence.dataset.isPicked) return;
  const offered = evidence.querySelector(`[data-verdicts~="${value}"]`);
  evidence.selectedIndex = offered?.index ?? 0;
}

/** Offers the chosen file's name in another field, unless a name was given there. */
function suggestName({ files: [file], dataset }) {
  const field = document.getElementById(dataset.suggestsNameFor);
  if (!file || (field.value && field.value !== field.dataset.suggested)) return;
  field.value = field.dataset.suggested = file.name.replace(/\.[^.]+$/, "");
}

/** Each text is in the page twice, rendered and as it is stored, and only one of them shows. */
function revealMarks() {
  const firstShown = (elements) => [...elements].find((element) => element.offsetParent);
  const evidence = firstShown(beside?.querySelectorAll(".on, mark, .like-a-mark") ?? []);
  const claim = firstShown(document.querySelectorAll("#answer .on"));
  for (const element of [evidence, claim]) if (element) reveal(element);
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "show-original") revealMarks();
  if (target.dataset.suggestsNameFor) suggestName(target);
  if (target.name === "action") showFieldsOf(target);
  if (target.name === "verdict") offerEvidenceFor(target);
  if (target.name === "evidence") target.dataset.isPicked = "yes";
});

letScrollingBoxesTakeFocus();
for (const change of ["resize", "toggle", "htmx:afterSettle"]) {
  addEventListener(change, letScrollingBoxesTakeFocus, { capture: true });
}

// Not sooner: Back restores a form's choices after the script has run.
addEventListener("pageshow", () => {
  document.querySelectorAll("select[name=action]").forEach(showFieldsOf);
  revealMarks();
  document.querySelector("td.current")?.scrollIntoView({ block: "nearest" });
});
