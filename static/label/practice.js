// Starts the practice: the labelling page with feedback in place of a submit. It saves nothing.

import { byId, make, setText } from "./dom.js";
import { verdictTag } from "./draw/verdicts.js";
import { listen } from "./input.js";
import { Saver } from "./saving.js";
import { Session } from "./session.js";

const { sheets } = JSON.parse(byId("start").textContent);

class IdleSaver extends Saver {
  load() {}
  keep() {}
  flush() {}
}

class Practice extends Session {
  makeSaver(sheet, listeners) {
    return new IdleSaver(sheet, listeners);
  }

  update(changes) {
    super.update(changes);
    const place = sheets.indexOf(this.row.sheet);
    setText(byId("status"), `Practice row ${place + 1} of ${sheets.length}`);
    setText(byId("tip"), this.row.sheet.tip);
    Object.assign(byId("progress"), { max: sheets.length, value: place });
  }

  get nextSheet() {
    return sheets[sheets.indexOf(this.row.sheet) + 1];
  }

  /** A row that is skipped or flagged gets no feedback. */
  leave(action) {
    if (action === "submit") showFeedback(this.row, this.nextSheet);
    else this.goOn();
  }

  goOn() {
    this.saver.close({ keepDraft: true });
    if (this.nextSheet) this.open(this.nextSheet);
    else byId("practice").submit();
  }
}

function showFeedback(row, nextSheet) {
  const outcomes = outcomesOf(row);
  const right = outcomes.filter((outcome) => outcome.isRight);
  const wrong = outcomes.filter((outcome) => !outcome.isRight);
  setText(byId("feedback-title"), `${right.length} of ${outcomes.length} as expected`);
  setText(byId("go-on"), nextSheet ? "Next row ⏎" : "Start labelling ⏎");
  byId("feedback-lines").replaceChildren(...[...wrong, ...right].map(feedbackLine));
  byId("feedback").showModal();
}

function outcomesOf({ sheet, work }) {
  return sheet.steps.flatMap((step) =>
    work[step.list].flatMap((subject, index) => {
      const solution = step.solutions[index];
      if (!solution) return [];
      const given = subject.labels[step.name].verdict;
      const name = step.list === "chunks" ? sheet.chunks[index].title : subject.text;
      const about = [step.name !== "support" && step.prompt, name].filter(Boolean).join(" ");
      return [{ step, about, given, solution, isRight: solution.verdicts.includes(given) }];
    }),
  );
}

function feedbackLine({ step, about, given, solution, isRight }) {
  const expected = solution.verdicts.flatMap((verdict) => [" or ", verdictTag(step, verdict)]).slice(1);
  const verdicts = isRight
    ? ["Right: ", verdictTag(step, given)]
    : ["You chose ", verdictTag(step, given), ". Expected: ", ...expected];
  return make(
    "li",
    {},
    make("strong", { className: "text", dir: "auto" }, about),
    make("p", {}, ...verdicts),
    solution.reason && make("p", { className: "text", dir: "auto" }, solution.reason),
    solution.passage && make("p", { className: "soft text", dir: "auto" }, make("q", {}, solution.passage)),
  );
}

const practice = new Practice({ sheet: sheets[0], progress: { done: 0, left: sheets.length } });
listen(practice);
byId("go-on").addEventListener("click", () => practice.goOn());
