// Holds the likely passages of each claim. The server ranks them: the sheet brings those of its
// first claims, and any other claim is asked about when the annotator reaches it.

import { NotSaved } from "./saving.js";

const keyOf = (part, { text, start, end }) => JSON.stringify([part, text, start, end]);

export class Suggestions {
  /** `post` sends a request about this row, and `onAnswer` is called when one has ended. */
  constructor(sheet, post, onAnswer) {
    Object.assign(this, { post, onAnswer });
    this.known = new Map(sheet.suggestions.map((entry) => [keyOf(entry.part, entry.claim), entry]));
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
      this.known.set(key, await this.post("suggestions", { part, claim: { text, start, end } }));
    } catch (error) {
      if (!(error instanceof NotSaved)) throw error;
    }
    this.asked.delete(key);
    this.onAnswer();
  }
}
