// Searches the sources for what a reader sees in them, in any script.

import { renderedCharacters } from "./runs.js";

const MOST_HITS = 500; // One letter occurs thousands of times, and marking them all would stall typing.
// Accents, the vowel marks of Hebrew and Arabic, and invisible characters are seldom typed.
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u0670\u0640\p{Cf}]/gu;

/** Going through lower case to upper makes ß equal to ss, and ς to σ. */
function fold(text) {
  const letters = text.normalize("NFKD").toLowerCase().toUpperCase().replace(IGNORED, "");
  return letters.replace(/[‘’]/g, "'").replace(/[“”„]/g, '"').replace(/\s+/g, " ");
}

/** The folded text, and for each of its UTF-16 units the character that it came from. */
function indexOf(source) {
  const origins = [];
  const pieces = [];
  for (const origin of renderedCharacters(source)) {
    const piece = fold(origin.character);
    if (!piece || (piece === " " && pieces.at(-1) === " ")) continue;
    pieces.push(piece);
    origins.push(...Array(piece.length).fill(origin));
  }
  return { folded: pieces.join(""), origins };
}

export class Search {
  constructor(sources) {
    this.indexes = sources.map(indexOf);
    this.find("");
  }

  /** The hit that the annotator is at, as `{chunk, start, end}`. */
  get current() { return this.hits[this.position]; }

  find(query) {
    const wanted = fold(query).trim();
    const hits = wanted ? this.indexes.flatMap((index, chunk) => hitsIn(index, chunk, wanted)) : [];
    Object.assign(this, { wanted, hits: hits.slice(0, MOST_HITS), hasMore: hits.length > MOST_HITS, position: 0 });
  }

  step(by) {
    const count = this.hits.length;
    if (count) this.position = (this.position + by + count) % count;
  }
}

function hitsIn({ folded, origins }, chunk, wanted) {
  const hits = [];
  for (let at = folded.indexOf(wanted); at >= 0; at = folded.indexOf(wanted, at + wanted.length)) {
    hits.push({ chunk, start: origins[at].start, end: origins[at + wanted.length - 1].end });
  }
  return hits;
}
