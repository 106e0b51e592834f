// Draws the answer, or the reference, with its claims marked where they stand.

import { byId, drawIfChanged, make } from "../dom.js";
import { blockOf, fill, wrapAll } from "../runs.js";
import { nearestSkipped, skippedParts } from "../shaping.js";
import { lookOf } from "./verdicts.js";

export function drawClaims(row, part, { asStored }) {
  const claims = row.hasClaims ? row.subjects : [];
  const skipped = skippedParts(row);
  const wordings = claims.map(({ text, start, end }, index) => ({ text, start, end, index }));
  drawIfChanged(byId("text"), [row.sheet.key, part, asStored, wordings, skipped], () => {
    fill(byId("text"), row.sheet.texts[part], { asStored });
    markSkipped(skipped);
    markClaims(wordings);
  });
  showVerdicts(row, claims);
  const nearest = skipped.indexOf(nearestSkipped(row));
  for (const button of byId("text").querySelectorAll("[data-skipped]")) {
    button.classList.toggle("nearest", Number(button.dataset.skipped) === nearest);
  }
}

function markSkipped(parts) {
  const lastWrappers = new Map();
  wrapAll(byId("text"), parts, (part) => {
    lastWrappers.set(part, make("span", { className: "skipped" }));
    return lastWrappers.get(part);
  });
  for (const [part, wrapper] of lastWrappers) {
    const words = "Add as a claim";
    const data = { skipped: parts.indexOf(part) };
    wrapper.after(make("button", { className: "add", title: words, ariaLabel: `${words}: ${part.text}`, data }));
  }
}

/** A claim that cannot be seen in the text, such as an imported one in other words, is listed below it. */
function markClaims(wordings) {
  const wrapper = ({ index }) => make("span", { className: "claim", data: { claim: index } });
  const placed = wordings.filter(({ start }) => start !== null);
  const unseen = new Set(wrapAll(byId("text"), placed, wrapper));
  const listed = wordings.filter((wording) => wording.start === null || unseen.has(wording));
  if (listed.length) {
    const items = listed.map((wording) => {
      const claim = wrapper(wording);
      claim.append(wording.text);
      return make("li", { dir: "auto" }, claim);
    });
    const title = make("p", { className: "soft" }, "Claims that do not stand in the text word for word:");
    byId("text").append(make("div", { className: "unplaced" }, title, make("ul", {}, ...items)));
  }
  // A claim has several pieces if it crosses a block or another claim. Each block shows its mark once.
  const lastBlocks = new Map();
  for (const piece of byId("text").querySelectorAll(".claim")) {
    const block = blockOf(piece);
    if (lastBlocks.get(piece.dataset.claim) !== block) piece.prepend(make("span", { className: "verdict", role: "img" }));
    lastBlocks.set(piece.dataset.claim, block);
  }
}

function showVerdicts({ step, index: current }, claims) {
  for (const piece of byId("text").querySelectorAll(".claim")) {
    const index = Number(piece.dataset.claim);
    const verdict = claims[index].labels[step.name]?.verdict;
    const isSpared = !verdict && claims[index].spared.includes(step.name);
    drawIfChanged(piece, [step.name, verdict, isSpared, index === current], () => {
      const look = verdict ? lookOf(step, verdict) : null;
      piece.className = ["claim", look?.tone, isSpared && "spared", index === current && "on"].filter(Boolean).join(" ");
      piece.ariaCurrent = index === current ? "true" : null;
      const badge = piece.querySelector(":scope > .verdict");
      if (!badge) return;
      Object.assign(badge, { hidden: !look, ariaLabel: look?.words ?? null, title: look?.words ?? "" });
      badge.dataset.mark = look?.mark ?? "";
    });
  }
}
