// Runs one row after another: draws and keeps each change, and submits the row.

import { byId, setText } from "./dom.js";
import { showNotices } from "./draw/notices.js";
import { drawPage } from "./draw/page.js";
import { Refusal, Row } from "./row.js";
import { NotSaved, Saver } from "./saving.js";
import { Suggestions } from "./suggestions.js";

const LONGEST_PAUSE = 60; // seconds that still count as work on the row
// Counting so many rows takes the server a while, so the page goes by its own estimate for longer.
const MANY_ROWS = 50_000;
const RECOUNT_AFTER = 10 * 60_000; // milliseconds

export class Session {
  /** `start` is the page's JSON: the first `sheet`, the `progress` and the `pace`. */
  constructor(start) {
    this.situation = { progress: start.progress, pace: start.pace, hasNewGuidelines: false };
    // How the row is looked at. None of it is stored.
    this.view = { asStored: false, search: null };
    this.isBusy = false;
    this.countedAt = Date.now();
    this.open(start.sheet);
  }

  open(sheet, aboutLastRow = []) {
    byId("sheet").hidden = !sheet;
    byId("finished").hidden = Boolean(sheet);
    this.row = this.saver = this.view.search = null;
    if (sheet) {
      const saver = this.makeSaver(sheet, {
        onReply: (reply) => this.onReply(reply),
        onFailure: (failure) => this.update({ failure }),
        wantsRecount: () => this.wantsRecount(),
      });
      const suggestions = new Suggestions(sheet, saver.post.bind(saver), () => saver.isClosed || this.draw());
      Object.assign(this, { saver, row: new Row(sheet, saver.load(), suggestions) });
      this.lastKept = this.snapshot();
      this.showGuidelines(sheet.guidelines);
    }
    this.update({ row: this.row, latest: sheet, failure: null, unsent: null, aboutLastRow });
    this.draw();
  }

  makeSaver(sheet, listeners) {
    return new Saver(sheet, listeners);
  }

  draw() {
    if (this.row) drawPage(this.row, this.view);
  }

  update(changes) {
    Object.assign(this.situation, changes, { isPending: Boolean(this.saver?.pending) });
    showNotices(this.situation);
  }

  showGuidelines(text) {
    const hasChanged = text !== (this.situation.guidelines ?? text);
    this.situation.guidelines = text;
    if (!hasChanged) return;
    byId("guidelines-text").textContent = text;
    this.situation.hasNewGuidelines = true;
  }

  snapshot() {
    return JSON.stringify({ ...this.row.work, seconds: 0 });
  }

  /**
   * Every change goes through here, so that it is timed, drawn and kept.
   * Returns why it was refused, or "". That is also shown on the page, unless the caller shows it.
   */
  act(change, { showsRefusal = true } = {}) {
    const { row, saver } = this;
    if (this.isBusy || !row) return "";
    const now = Date.now();
    row.work.seconds += Math.min((now - saver.lastActive) / 1000, LONGEST_PAUSE);
    saver.lastActive = now;
    let refusal = "";
    try {
      change(row);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusal = error.message;
    }
    setText(byId("refusal"), showsRefusal ? refusal : "");
    if (this.snapshot() !== this.lastKept) {
      this.lastKept = this.snapshot();
      saver.keep(row.work, row.isChanged);
      this.update({ unsent: null });
    }
    this.draw();
    return refusal;
  }

  wantsRecount() {
    const { done, left } = this.situation.progress;
    return done + left <= MANY_ROWS || Date.now() - this.countedAt > RECOUNT_AFTER;
  }

  onReply(reply) {
    if (this.isBusy) return; // The reply may already count the submit that is on its way.
    const { progress = this.situation.progress, pace } = reply;
    if (reply.progress) this.countedAt = Date.now();
    this.showGuidelines(reply.guidelines);
    this.update({ latest: reply, progress, pace, failure: null });
  }

  setBusy(isBusy) {
    this.isBusy = isBusy;
    document.querySelector("main").ariaBusy = String(isBusy);
  }

  /** Submits, skips or flags the row, and opens the next one. */
  async leave(action, body) {
    this.setBusy(true);
    try {
      await this.moveOn(action, await this.saver.post(action, body));
    } catch (error) {
      if (!(error instanceof NotSaved)) throw error;
      this.update({ failure: error, unsent: { action, message: error.message, status: error.status } });
      this.saver.flushSoon(); // to learn whether the server is back, or the row has changed
    } finally {
      this.setBusy(false);
    }
  }

  /** Takes the server's reply to a submit, skip or flag. */
  moveOn(action, { sheet, warnings }) {
    this.situation.progress = this.progressAfter(action, sheet);
    this.saver.close({ keepDraft: action === "flag" });
    history.replaceState(null, "", byId("sheet").dataset.queue);
    setText(byId("refusal"), "");
    this.open(sheet, warnings);
  }

  /** An estimate, until the server next counts. A row that came back was counted at its first submit. */
  progressAfter(action, nextSheet) {
    const { sheet } = this.row;
    let { done, left } = this.situation.progress;
    if (action === "submit" && !sheet.submits && !this.situation.latest.excluded) done += 1;
    if (!sheet.submitted) left -= 1;
    return { done, left: nextSheet ? Math.max(1, left) : 0 };
  }

  /** The same row in a second tab follows the tab in which it is changed. */
  followOtherTab({ key, newValue }) {
    if (key !== this.saver?.key) return;
    if (newValue === null) return location.replace(byId("sheet").dataset.queue);
    const { work, at } = JSON.parse(newValue);
    Object.assign(this.saver, { pending: null, latestAt: at });
    this.row.adopt(work);
    this.lastKept = this.snapshot();
    this.update({});
    this.draw();
  }
}
