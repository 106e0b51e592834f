// Keeps work safe: at once in the browser, and shortly after on the server.

const SOON = 800;
const RETRY = 4000;
const HEARTBEAT = 30_000;
const IDLE = 10 * 60_000; // after which the row is left to the others
const KEEPALIVE_BYTES = 60_000; // browsers refuse more from a page that is closing

export class NotSaved extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Saver {
  /** `onReply` gets what the server says of a draft, and `onFailure` a NotSaved. */
  constructor(sheet, { onReply, onFailure }) {
    Object.assign(this, { sheet, onReply, onFailure, key: `evalapp:${sheet.key}`, pending: null });
    this.active = Date.now();
    this.heart = setInterval(() => Date.now() - this.active < IDLE && this.flush(), HEARTBEAT);
  }

  /** The newer of the two drafts, if there is any. */
  load() {
    const [here, there] = [JSON.parse(browser((s) => s.getItem(this.key)) ?? "null"), this.sheet.draft];
    if (here && !(there?.at >= here.at)) this.keep(here.work, here.differs);
    return (there?.at >= here?.at ? there : (here ?? there))?.work;
  }

  /** `differs` says whether the work differs from the labels that the server has. */
  keep(work, differs) {
    this.pending = { work: structuredClone(work), differs, at: Date.now() };
    browser((storage) => storage.setItem(this.key, JSON.stringify(this.pending)));
    this.soon();
  }

  soon() {
    this.later(SOON);
  }

  later(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), delay);
  }

  async flush() {
    const draft = this.pending;
    try {
      const reply = await this.post("draft", { submits: this.sheet.submits, draft });
      if (this.pending === draft) this.pending = null;
      if (!this.isClosed) this.onReply(reply);
    } catch (error) {
      if (!(error instanceof NotSaved)) throw error;
      if (this.isClosed) return;
      this.onFailure(error);
      this.later(RETRY);
    }
  }

  async post(action, body) {
    // Read each time, since signing in again changes it.
    const token = /(?:^|; )evalapp_csrf=([^;]*)/.exec(document.cookie)?.[1];
    const json = new Blob([JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value)]);
    let response;
    try {
      response = await fetch(`${this.sheet.url}${action}/?turn=${this.sheet.turn}`, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": token },
        body: json,
        keepalive: document.hidden && json.size < KEEPALIVE_BYTES,
        signal: AbortSignal.timeout(30_000),
      });
      if (response.ok) return await response.json();
    } catch {
      throw new NotSaved("The server cannot be reached.", 0);
    }
    const said = await response.json().catch(() => null);
    throw new NotSaved(said?.error ?? `The server answered ${response.status}.`, response.status);
  }

  close({ keepDraft }) {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearInterval(this.heart);
    if (!keepDraft) browser((storage) => storage.removeItem(this.key));
  }
}

/** Storage may be full or switched off. The server's draft does not depend on it. */
function browser(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
