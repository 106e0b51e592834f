// How a verdict looks: its words, its colour, and a mark that says the same without colour.

import { byId, make } from "../dom.js";

const TONES = JSON.parse(byId("tones").textContent);
const PLAIN_MARKS = { not_a_claim: "∅", unsure: "?" };

export const isScale = (step) => step.verdicts.every(([verdict]) => /^\d+$/.test(verdict));

export function lookOf(step, verdict) {
  const words = new Map(step.verdicts).get(verdict) ?? verdict;
  if (isScale(step)) return { tone: "plain", mark: verdict, words };
  // A question can make "no" its good answer, and it always lists the good one first.
  const isYesOrNo = ["yes", "no"].includes(verdict);
  const [[good]] = step.verdicts;
  const meaning = isYesOrNo ? (verdict === good ? "yes" : "no") : verdict;
  const [tone, mark] = TONES[meaning] ?? ["plain", PLAIN_MARKS[verdict] ?? "•"];
  return { tone, mark, words };
}

export function verdictTag(step, verdict) {
  const { tone, mark, words } = lookOf(step, verdict);
  return make("span", { className: `tag ${tone}` }, mark === words ? words : `${mark} ${words}`);
}
