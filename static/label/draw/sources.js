// Draws the sources, with the evidence, the cited ones and the hits of a search marked.

import { byId, drawIfChanged, make, setText } from "../dom.js";
import { isSamePassage } from "../row.js";
import { fill, wrapAll } from "../runs.js";
import { verdictTag } from "./verdicts.js";

export function drawSources(row, view) {
  const { sheet } = row;
  const list = byId("chunks");
  drawIfChanged(list, sheet.key, () => {
    list.replaceChildren(...sheet.chunks.map(sourceElement));
    if (!sheet.chunks.length) list.append(make("p", {}, "Nothing was retrieved."));
  });
  sheet.chunks.forEach((_, chunk) => drawSource(list.children[chunk], row, chunk, view));
  byId("passage-help").hidden = !row.takesEvidence;
  setText(byId("passage-help"), row.takesEvidence ? passageHelp(row) : "");
  drawSearch(view.search);
}

function sourceElement({ name }, chunk) {
  return make(
    "div",
    { className: "item source" },
    make("span", { className: "tag" }, name),
    make("div", { className: "about" }),
    make("div", { className: "markdown", dir: "auto", data: { chunk } }),
  );
}

function drawSource(element, row, chunk, { asStored, search }) {
  const { step } = row;
  const passage = row.lookedAt ?? row.evidence;
  const marks = (search?.hits ?? [])
    .filter((hit) => hit.chunk === chunk)
    .map((hit) => ({ ...hit, tag: "span", className: hit === search.current ? "hit on" : "hit" }));
  if (passage?.chunk === chunk) {
    const look = row.lookedAt ? { tag: "span", className: "outlined" } : { tag: "mark", className: "" };
    marks.unshift({ start: passage.start, end: passage.end, ...look });
  }
  const text = element.querySelector("[data-chunk]");
  drawIfChanged(text, [asStored, marks], () => {
    const drawAs = (options) => {
      fill(text, row.sheet.chunks[chunk], options);
      return wrapAll(text, marks, ({ tag, className }) => make(tag, { className }));
    };
    // Evidence can lie in what rendering hides, such as the rule under a table's header.
    if (drawAs({ asStored }).length) drawAs({ asStored: true });
  });

  const isAsked = step.list === "chunks";
  const verdict = isAsked && row.subjects[chunk]?.labels[step.name]?.verdict;
  const isCited = row.suggested?.cited.includes(chunk);
  const { call } = row.sheet.chunks[chunk];
  const about = [
    call && make("code", {}, call),
    isCited && make("span", { className: "soft" }, "cited by this claim"),
    verdict && verdictTag(step, verdict),
  ];
  element.querySelector(".about").replaceChildren(...about.filter(Boolean));
  element.classList.toggle("cited", Boolean(isCited));
  element.classList.toggle("on", isAsked ? chunk === row.index : passage?.chunk === chunk);
}

/** Says what the marked passage is, or why there is none. */
export function passageHelp(row) {
  const { evidence, likelyPassages } = row;
  if (row.lookedAt) return "The outlined passage does not come close, so it is not evidence unless you click it or press V.";
  if (evidence?.origin === "selected") return "You chose the marked passage as evidence.";
  if (evidence) {
    const position = likelyPassages.findIndex((passage) => isSamePassage(passage, evidence));
    const which = position > 0 ? `suggestion ${position + 1} of ${likelyPassages.length}` : "a suggestion";
    return `The marked passage is ${which}. It says nothing about the verdict.`;
  }
  if (!row.sheet.chunks.length) return "There is no source to hold the claim against.";
  if (row.suggestions.isAwaited(row.step.list, row.subject)) return "Looking for a passage…";
  const how = "If there is evidence, search for it or click it.";
  if (!row.suggested) return `The server could not suggest a passage. ${how}`;
  return likelyPassages.length ? `No passage is marked. ${how}` : `No passage comes close. ${how}`;
}

function drawSearch(search) {
  const field = byId("query");
  if (!search && !byId("search").hidden) {
    field.value = "";
    field.blur();
  }
  byId("search").hidden = !search;
  if (!search) return;
  const count = `${search.position + 1} of ${search.hits.length}${search.hasMore ? "+" : ""}`;
  const withoutHits = search.wanted ? "Not found" : "";
  setText(byId("hits"), search.current ? count : withoutHits);
}
