// Holds the likely passages of each claim. The server ranks them: the sheet brings those of its
// first claims, and the page asks about later ones and about those that were edited.

import { NotSaved } from "./saving.js";

const NEAR = 10;
const BATCH = 40;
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

  /** Asks about the claims from `index` on, before the annotator gets to one that is not known. */
  async fetchFrom(part, claims, index) {
    const isMissing = (claim) => !this.of(part, claim) && !this.isAwaited(part, claim);
    if (!claims.slice(index, index + NEAR).some(isMissing)) return;
    const missing = claims.slice(index, index + BATCH).filter(isMissing);
    const wordings = missing.map(({ text, start, end }) => ({ text, start, end }));
    const keys = wordings.map((wording) => keyOf(part, wording));
    keys.forEach((key) => this.asked.add(key));
    try {
      const { suggestions } = await this.post("suggest", { part, claims: wordings });
      keys.forEach((key, place) => this.known.set(key, suggestions[place]));
    } catch (error) {
      if (!(error instanceof NotSaved)) throw error;
    }
    keys.forEach((key) => this.asked.delete(key));
    this.onAnswer();
  }
}
