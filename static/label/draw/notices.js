// Shows the status line and the notices. Both come from one object, so they always agree.

import { byId, make } from "../dom.js";

const REFUSED = 400;
const SIGNED_OUT = [401, 403];
const UNSENT = {
  submit: "This row is not submitted yet. Press Enter.",
  skip: "This row is not skipped yet. Press X.",
  flag: "This row is not flagged yet. Press F.",
};
const { queue, signIn } = byId("sheet").dataset;
const linkToNext = () => make("a", { href: queue }, "Go to the next one.");

/**
 * The situation holds:
 * - `row`, `progress`, `pace` in seconds a row, and `isPending` while a draft is on its way;
 * - `latest`, which is what the server last said of the row;
 * - `failure`, if the last request failed, and `unsent`, an action that has yet to succeed;
 * - `aboutLastRow`, the server's warnings on the submit before, and `hasNewGuidelines`.
 */
export function showNotices(situation) {
  const { row, progress } = situation;
  const total = progress.done + progress.left;
  const count = `${progress.done} of ${total}`;
  byId("status").textContent = [count, row && workState(situation)].filter(Boolean).join(" · ");
  byId("time-left").textContent = timeLeft(progress.left, situation.pace);
  Object.assign(byId("progress"), { max: total || 1, value: progress.done });
  show("warning", row ? [savingNotice(situation), rowNotice(situation)] : []);
  show("news", newsNotices(situation));
}

function timeLeft(rows, pace) {
  if (!rows || !pace) return "";
  const minutes = Math.ceil((rows * pace) / 60);
  return minutes < 90 ? `about ${minutes} min left` : `about ${Math.round(minutes / 60).toLocaleString("en")} h left`;
}

/** "Saved" is only for labels that count. */
function workState({ row, latest, failure, unsent, isPending }) {
  if (failure && (row.isChanged || unsent)) return "not saved";
  if (latest.submits !== row.sheet.submits) return "submitted elsewhere";
  if (latest.excluded) return "excluded";
  if (unsent) return "not sent";
  if (row.sheet.submitted) return row.isChanged ? "change not submitted" : "saved";
  if (!row.isChanged) return "";
  return isPending ? "keeping the draft…" : "draft kept";
}

function savingNotice({ row, latest, failure, unsent }) {
  if (failure) {
    const href = `${signIn}?next=${encodeURIComponent(location.pathname)}`;
    const link = SIGNED_OUT.includes(failure.status) && make("a", { href }, "Sign in again.");
    if (!row.isChanged && !unsent) return [`${failure.message} `, link];
    const opening = unsent ? "Not sent: try again." : "Not saved.";
    return [`${opening} ${failure.message} Your work is kept in this browser. `, link];
  }
  if (latest.submits !== row.sheet.submits) {
    return ["You have submitted this row since the page was opened. ", linkToNext()];
  }
  if (unsent) return [unsent.status === REFUSED ? `Not sent. ${unsent.message}` : UNSENT[unsent.action]];
  if (row.sheet.submitted && row.isChanged && !latest.excluded) {
    return ["Your change does not count until you press Enter."];
  }
  return null;
}

function rowNotice({ row, latest }) {
  if (latest.submits !== row.sheet.submits) return null;
  if (latest.excluded) return ["A lead has excluded this row, so no label on it counts. ", linkToNext()];
  if (latest.asking !== row.sheet.asking) {
    const link = make("a", { href: row.sheet.url }, "Open it as it is now.");
    return ["Someone else has fixed or changed what this row asks. Your verdicts on the rest stay. ", link];
  }
  if (latest.lapsed) return ["This row is not held for you any more. What you submit is still kept."];
  return null;
}

function newsNotices({ row, aboutLastRow, hasNewGuidelines }) {
  const sentences = [...aboutLastRow, ...(row?.sheet.warnings ?? [])];
  if (row && hasNewGuidelines) sentences.push("The guidelines have changed. Press G to read them.");
  if (row?.hasNewReference) sentences.push("A lead has corrected the reference, so the steps that use it begin again.");
  return [...sentences.map((sentence) => [sentence]), row?.setAside.length && setAsideNotice(row)];
}

function setAsideNotice({ setAside: claims, sheet }) {
  const lines = claims.map(({ text, labels }) => {
    const verdicts = sheet.steps.map((step) => new Map(step.verdicts).get(labels[step.name]?.verdict));
    const verdictWords = verdicts.filter(Boolean).join(", ");
    return make("li", {}, make("bdi", {}, text), verdictWords && ` (${verdictWords})`);
  });
  const why = "Someone else fixed this row's claims first, so these of yours are set aside. Label theirs, or press F to ask a lead to revise them.";
  return [why, make("ul", { className: "scrolls", tabIndex: 0 }, ...lines)];
}

/** A screen reader announces every change, so a notice that stays the same is left alone. */
function show(id, notices) {
  const lines = notices.filter(Boolean).map((parts) => make("div", {}, ...parts));
  const box = byId(id);
  box.hidden = !lines.length;
  if (box.textContent !== lines.map((line) => line.textContent).join("")) box.replaceChildren(...lines);
}
