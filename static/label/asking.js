// The dialog that asks for a line of text: a wording, a note or a reason.

import { byId } from "./dom.js";

const field = byId("asked");
const refusal = byId("asking-refusal");

/** Enter calls `onDone` with the field. If that returns a refusal, the dialog stays open and shows it. */
export function ask({ title, about, text, caret = text.length }, onDone) {
  byId("asking-title").textContent = title;
  byId("asking-about").textContent = about;
  refusal.textContent = "";
  field.value = text;
  byId("asking").showModal();
  field.setSelectionRange(caret, caret);
  field.form.onsubmit = (event) => {
    refusal.textContent = onDone(field);
    if (refusal.textContent) event.preventDefault();
  };
}

field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.stopPropagation(); // Once the dialog has closed, the same Enter would submit the row.
  field.form.requestSubmit();
});
// A closed dialog's field keeps the focus for a moment, and would swallow the next key.
byId("asking").addEventListener("submit", (event) => event.defaultPrevented || field.blur());
byId("asking").addEventListener("cancel", () => field.blur());
byId("cancel").addEventListener("click", () => byId("asking").close());
