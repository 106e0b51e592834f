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

  /** A row that is skipped or flagged gets no feedback. */
  async leave(action) {
    const next = sheets[sheets.indexOf(this.row.sheet) + 1];
    if (action === "submit" && !(await wantsToGoOn(this.row, next))) return;
    this.saver.close({ keepDraft: true });
    if (next) this.open(next);
    else byId("practice").submit();
  }
}

/** Shows the feedback, and waits for the person to go on or back. */
function wantsToGoOn(row, nextSheet) {
  const outcomes = outcomesOf(row);
  const right = outcomes.filter((outcome) => outcome.isRight);
  const wrong = outcomes.filter((outcome) => !outcome.isRight);
  setText(byId("feedback-title"), `${right.length} of ${outcomes.length} as expected`);
  setText(byId("go-on"), nextSheet ? "Next row ⏎" : "Start labelling ⏎");
  byId("feedback-lines").replaceChildren(...[...wrong, ...right].map(feedbackLine));
  const dialog = byId("feedback");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "on")));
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
    make("p", {}, ...verdicts, " ", make("bdi", {}, solution.reason)),
    solution.passage && make("p", { className: "soft text", dir: "auto" }, make("q", {}, solution.passage)),
  );
}

listen(new Practice({ sheet: sheets[0], progress: { done: 0, left: sheets.length } }));
