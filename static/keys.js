// Which shortcut a key press means, on any keyboard layout.

const NAMED = /^(Arrow\w+|Page\w+|Enter|Escape|Delete|Backspace)$/;
const BY_PLACE = { BracketLeft: "[", BracketRight: "]", Slash: "/" };

export function shortcut(event) {
  const typing = "textarea, select, input:not([type=radio], [type=checkbox])";
  return event.target.closest?.(typing) ? null : keyOf(event);
}

/** The same, wherever the focus is. */
export function keyOf(event) {
  if (event.isComposing || event.metaKey) return null;
  // Many layouts make brackets or the slash with AltGr, which Windows reports as Ctrl and Alt.
  if (/^[[\]?/]$/.test(event.key) && event.ctrlKey <= event.altKey) return event.key;
  if (event.ctrlKey || event.altKey) return null;
  if (NAMED.test(event.key)) return event.key;
  if (/^[a-z0-9]$/i.test(event.key)) return event.key.toLowerCase();
  // On AZERTY the digits need Shift, and Cyrillic has no Latin letters: go by the key's place.
  return /^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase() ?? BY_PLACE[event.code] ?? null;
}
