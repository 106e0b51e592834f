// Measures and cuts text. Offsets count code points, as the server's do, whereas JavaScript's
// count UTF-16 units.

export const length = (text) => [...text].length;
export const slice = (text, start, end) => [...text].slice(start, end).join("");
export const overlap = (first, second) => first.start < second.end && second.start < first.end;

/** The stretch of the text, widened to whole characters and trimmed. Null if it is blank. */
export function tidyStretch(text, { start, end }) {
  const picked = slice(text, start, end);
  if (!picked.trim()) return null;
  const unitsBefore = slice(text, 0, start).length;
  const characters = new Intl.Segmenter().segment(text);
  const first = characters.containing(unitsBefore + picked.length - picked.trimStart().length);
  const last = characters.containing(unitsBefore + picked.trimEnd().length - 1);
  const tidy = text.slice(first.index, last.index + last.segment.length);
  const tidyStart = length(text.slice(0, first.index));
  return { start: tidyStart, end: tidyStart + length(tidy), text: tidy };
}

/** Where a claim most likely falls in two, as an index for a text field's caret. */
export function likelyCut(text) {
  const marks = [/[.;。；]\s*(?=\D)/g, /,?\s(?=(?:and|but|und|og|и)\s)/g, /[,，、،]\s*(?=\D)/g, /\s/g];
  const afterMarks = marks.map((mark) => [...text.matchAll(mark)].map((match) => match.index + match[0].length));
  // Chinese, Japanese and Thai have no spaces to cut at.
  const segments = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)];
  const beforeWords = segments.filter(({ isWordLike, index }) => isWordLike && index).map(({ index }) => index);
  const fromMiddle = (cut) => Math.abs(cut - text.length / 2);
  for (const cuts of [...afterMarks, beforeWords]) {
    if (cuts.length) return cuts.reduce((best, cut) => (fromMiddle(cut) < fromMiddle(best) ? cut : best));
  }
  return text.length;
}
