// Ranks passages, reads the selection and finds where to split a claim.
// Offsets count code points, as the server's do, whereas JavaScript's count UTF-16 units.

const UNSPACED = "\\u0e00-\\u0e7f\\u3040-\\u30ff\\u3400-\\u9fff";
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}_])+`, "gu");

export const length = (text) => [...text].length;
export const slice = (text, start, end) => [...text].slice(start, end).join("");

/** Makes the same letters equal as Python's `casefold`: ß is ss, and the dotless ı is not i. */
const foldCase = (text) => text.toLowerCase().replace(/[^ı]+/g, (run) => run.toUpperCase());
const words = (text) => new Set(foldCase(text.normalize("NFKC")).match(WORD));

export function sentencesOf(chunks) {
  return chunks.flatMap(({ text, sentences }, chunk) => {
    const points = [...text];
    return sentences.map(([start, end]) => {
      const sentence = points.slice(start, end).join("");
      const evidence = { chunk, start, end, text: sentence, origin: "suggested" };
      return { evidence, words: words(sentence) };
    });
  });
}

/** The sentences that share the most words with the claim come first, as in labeling/text/overlap.py. */
export function ranked(claim, sentences) {
  const wanted = [...words(claim)];
  const countShared = (sentence) => wanted.filter((word) => sentence.words.has(word)).length;
  return sentences
    .map((sentence) => ({ ...sentence, shared: countShared(sentence) }))
    .sort((first, second) => second.shared - first.shared);
}

/** The part of the selection that lies in the element, in whole characters and trimmed. */
export function selectedIn(element) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(element)) return null;
  const range = selection.getRangeAt(0);
  const content = element.textContent;
  const unitsBefore = (node, offset, ifOutside) => {
    if (!element.contains(node)) return ifOutside;
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  };
  let from = unitsBefore(range.startContainer, range.startOffset, 0);
  let to = unitsBefore(range.endContainer, range.endOffset, content.length);
  const picked = content.slice(from, to);
  if (!picked.trim()) return null;
  const characters = new Intl.Segmenter().segment(content);
  const last = characters.containing(from + picked.trimEnd().length - 1);
  from = characters.containing(to - picked.trimStart().length).index;
  to = last.index + last.segment.length;
  const start = length(content.slice(0, from));
  const text = content.slice(from, to);
  return { start, end: start + length(text), text };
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
