// Holds the likely passages of each claim. The server ranks them: the sheet brings those of its
// own claims, and a claim that was edited is asked about when the annotator reaches it.

import { NotSaved } from "./saving.js";

const keyOf = (part, { text, start, end }) => JSON.stringify([part, text, start, end]);

export class Suggestions {
  /** `post` sends a request about this row, and `onAnswer` is called when one has ended. */
  constructor(sheet, post, onAnswer) {
    Object.assign(this, { post, onAnswer });
    this.known = new Map();
    for (const [part, entries] of Object.entries(sheet.suggestions)) {
      entries.forEach((entry, index) => this.known.set(keyOf(part, sheet.work[part][index]), entry));
    }
    this.asked = new Set();
  }

  /** `{passages, cited}`, or undefined while the server has not said. */
  of(part, claim) {
    return this.known.get(keyOf(part, claim));
  }

  isAwaited(part, claim) {
    return this.asked.has(keyOf(part, claim));
  }

  async fetch(part, claim) {
    const key = keyOf(part, claim);
    if (this.known.has(key) || this.asked.has(key)) return;
    this.asked.add(key);
    try {
      const { text, start, end } = claim;
      const { suggestions } = await this.post("suggest", { part, claims: [{ text, start, end }] });
      this.known.set(key, suggestions[0]);
    } catch (error) {
      if (!(error instanceof NotSaved)) throw error;
    }
    this.asked.delete(key);
    this.onAnswer();
  }
}
