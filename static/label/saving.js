// Saves the draft in the browser at once, and on the server shortly after. Times are in milliseconds.

const SOON = 800;
const RETRY = 4000;
const HEARTBEAT = 30_000;
const TIMEOUT = 30_000;
const IDLE = 10 * 60_000; // After so long without a change, the page stops renewing the lease.
const KEEPALIVE_BYTES = 60_000; // Browsers refuse to send more from a page that is closing.

export class NotSaved extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Saver {
  /**
   * `onReply` gets what the server says of a draft, and `onFailure` a NotSaved.
   * `wantsRecount` says whether to ask the server for the progress.
   */
  constructor(sheet, { onReply, onFailure, wantsRecount }) {
    Object.assign(this, { sheet, onReply, onFailure, wantsRecount });
    this.key = `evalapp:${sheet.key}`;
    this.pending = null; // the draft that the server does not have yet
    this.lastActive = Date.now();
    this.heartbeat = setInterval(() => {
      if (Date.now() - this.lastActive < IDLE) this.flush();
    }, HEARTBEAT);
  }

  /** The work of the newer draft, if there is one. If that is the browser's, it goes to the server. */
  load() {
    const inBrowser = JSON.parse(withStorage((storage) => storage.getItem(this.key)) ?? "null");
    const onServer = this.sheet.draft;
    this.latestAt = Math.max(inBrowser?.at ?? 0, onServer?.at ?? 0);
    if (!inBrowser || onServer?.at >= inBrowser.at) return onServer?.work;
    this.keep(inBrowser.work, inBrowser.differs);
    return inBrowser.work;
  }

  /** `differs` says whether the work differs from the labels that the server has. */
  keep(work, differs) {
    // A draft is newer than the one that it began from, even if that one's computer had a fast clock.
    this.latestAt = Math.max(Date.now(), this.latestAt + 1);
    this.pending = { work: structuredClone(work), differs, at: this.latestAt };
    withStorage((storage) => storage.setItem(this.key, JSON.stringify(this.pending)));
    this.flushSoon();
  }

  flushSoon(delay = SOON) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), delay);
  }

  async flush() {
    const draft = this.pending;
    try {
      const reply = await this.post("draft", { submits: this.sheet.submits, draft, recount: this.wantsRecount() });
      if (this.pending === draft) this.pending = null;
      if (!this.isClosed) this.onReply(reply);
    } catch (error) {
      if (!(error instanceof NotSaved)) throw error;
      if (this.isClosed) return;
      this.onFailure(error);
      this.flushSoon(RETRY);
    }
  }

  async post(action, body) {
    // The token is read each time, since signing in again changes it.
    const token = /(?:^|; )evalapp_csrf=([^;]*)/.exec(document.cookie)?.[1];
    const json = new Blob([JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value)]);
    let response;
    try {
      response = await fetch(`${this.sheet.url}${action}/?turn=${this.sheet.turn}`, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": token },
        body: json,
        keepalive: document.hidden && json.size < KEEPALIVE_BYTES,
        signal: AbortSignal.timeout(TIMEOUT),
      });
      if (response.ok) return await response.json();
    } catch {
      throw new NotSaved("The server cannot be reached.", 0);
    }
    const refusal = await response.json().catch(() => null);
    throw new NotSaved(refusal?.error ?? `The server answered ${response.status}.`, response.status);
  }

  close({ keepDraft }) {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearInterval(this.heartbeat);
    if (!keepDraft) withStorage((storage) => storage.removeItem(this.key));
  }
}

/** Storage may be full or switched off. The server's draft does not depend on it. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
