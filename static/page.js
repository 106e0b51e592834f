// The little that the ordinary pages need. The labelling page has its own, under label/.

import { shortcut } from "./keys.js";

document.addEventListener("keydown", (event) => {
  const key = event.repeat ? null : shortcut(event);
  const target = key && document.querySelector(`[data-key="${key}"]`);
  if (!target) return;
  event.preventDefault();
  target.click();
});

document.addEventListener("click", ({ target }) => {
  const { thenFocus, ticks } = target.dataset ?? {};
  if (thenFocus) document.getElementById(thenFocus).focus();
  for (const box of ticks ? document.getElementsByName(ticks) : []) box.checked = target.checked;
});
