// Keeps the current claim, the verdict keys and the marked passage in view together.
//
// The page scrolls through the answer, under a dock that stays at its foot. On a wide screen the
// sources stay beside it and scroll in their own box. On a phone they follow the answer.

import { letScrollingBoxesTakeFocus, reveal, turnPage } from "../../scrolling.js";
import { byId, drawIfChanged } from "../dom.js";
import { isScale } from "./verdicts.js";

const MARGIN = 24; // about a line, so that there is always some context
const phone = matchMedia("(width < 720px)");

const rightCard = () => (byId("sources-card").hidden ? byId("other-card") : byId("sources-card"));
const rightBox = () => rightCard().querySelector(".scrolls");
const currentClaim = () => [...byId("text").querySelectorAll(".claim.on")];

function currentInSources() {
  const selectors = [".hit.on", "mark, .outlined", ".source.on", ".source.cited"];
  return selectors.map((selector) => rightBox().querySelector(selector)).find(Boolean);
}

/** Scrolls only for what has changed, so that the annotator can read elsewhere in peace. */
export function follow(row, view) {
  const step = [row.sheet.key, row.stepIndex];
  const layout = [view.asStored, byId("guidelines").hidden];
  const claim = [step, row.index, row.subject?.text, byId("refusal").textContent];
  const passage = [row.lookedAt ?? row.evidence, view.search?.current, Boolean(view.search)];
  let hasMoved = false;
  drawIfChanged(byId("sheet"), step, () => {
    scrollTo(0, 0);
    rightBox().scrollTop = 0;
  });
  fitToScreen();
  drawIfChanged(byId("dock"), [claim, layout], () => {
    hasMoved = true;
    revealClaim();
  });
  drawIfChanged(byId("beside"), [claim, layout, passage], () => {
    // On a phone the dock quotes the passage, so the page goes there only if it is among the sources.
    const isWanted = view.search || row.step.list === "chunks" || (!hasMoved && isAtSources());
    if (!phone.matches || isWanted) revealInSources();
    letScrollingBoxesTakeFocus();
  });
}

export function watchLayout() {
  addEventListener("scroll", fitToScreen, { passive: true });
  addEventListener("resize", () => {
    fitToScreen();
    // A phone's window changes its size whenever its address bar slides in or out.
    if (phone.matches) return;
    revealClaim();
    revealInSources();
  });
  new ResizeObserver(fitToScreen).observe(byId("dock"));
  new ResizeObserver(fitToScreen).observe(byId("sheet"));
}

/** Tells the stylesheet where the sides begin on the screen, and how much the dock covers. */
function fitToScreen() {
  const { style } = document.documentElement;
  style.setProperty("--sides-top", `${Math.max(0, byId("sides").getBoundingClientRect().top)}px`);
  style.setProperty("--dock-height", `${byId("dock").offsetHeight}px`);
  byId("other-side").textContent = isAtSources() ? "Answer" : "Sources";
}

const readingHeight = () => innerHeight - byId("dock").offsetHeight;
const isAtSources = () => phone.matches && rightCard().getBoundingClientRect().top < readingHeight() / 2;

/** Scrolls the page until the elements stand above the dock, or their start does if they are too tall. */
function revealOnPage(elements, covered = 0) {
  if (!elements.length) return;
  elements[0].closest(".table")?.scrollBy(sidewaysTo(elements[0]), 0);
  const { top } = elements[0].getBoundingClientRect();
  const { bottom } = elements.at(-1).getBoundingClientRect();
  const dockTop = Math.min(byId("dock").getBoundingClientRect().top, innerHeight);
  if (top >= covered && bottom <= dockTop) return;
  const spare = readingHeight() - covered - (bottom - top);
  scrollBy(0, top - covered - Math.max(MARGIN, spare / 2));
  fitToScreen();
}

/** How far a wide table has to scroll to show the element. */
function sidewaysTo(element) {
  const [inner, outer] = [element, element.closest(".table")].map((box) => box.getBoundingClientRect());
  return inner.left < outer.left || inner.right > outer.right ? inner.left - outer.left - MARGIN : 0;
}

function revealClaim() {
  revealOnPage(currentClaim());
}

function revealInSources() {
  const element = currentInSources();
  if (!element) return;
  if (phone.matches) return revealOnPage([element], byId("search").offsetHeight);
  element.closest(".table")?.scrollBy(sidewaysTo(element), 0);
  reveal(element);
}

/** On a phone, goes from the answer to the marked passage, or back to the claim. */
export function showOtherSide() {
  const wasAtSources = isAtSources();
  const [card, element] = wasAtSources ? [byId("text-card"), currentClaim()[0]] : [rightCard(), currentInSources()];
  card.scrollIntoView();
  revealOnPage(element ? [element] : []);
}

/** PageUp and PageDown move through what the step has to be read against. A rating is of the answer. */
export function readOn(step, by) {
  const box = rightBox();
  const readsAnswer = (step.list === "row" && isScale(step)) || box.scrollHeight <= box.clientHeight;
  if (readsAnswer) scrollBy(0, by * (readingHeight() - 2 * MARGIN));
  else turnPage(box, by);
}
