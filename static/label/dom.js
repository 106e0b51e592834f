// Finds and creates elements. Strings go in as text, never as markup.

export const byId = (id) => document.getElementById(id);

/** Creates an element. `properties.data` becomes its dataset, and falsy children are left out. */
export function make(tag, properties, ...children) {
  const { data, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  Object.assign(element.dataset, data);
  element.append(...children.filter(Boolean));
  return element;
}

/** Text that may run right to left, inside a sentence of ours. */
export const isolated = (text) => make("bdi", {}, text);

/** A screen reader announces every change, so text that stays the same is left alone. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const drawnFrom = new WeakMap();

/**
 * Calls `draw` only if `inputs` differ from those of the element's last drawing.
 * Drawing anew is slow for a long text, and loses the selection and the focus.
 */
export function drawIfChanged(element, inputs, draw) {
  const fingerprint = JSON.stringify(inputs);
  if (drawnFrom.get(element) === fingerprint) return;
  drawnFrom.set(element, fingerprint);
  draw();
}
