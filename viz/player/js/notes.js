// The views that are text: the algorithm, where an output came from, and a row's history.
import { kindOf } from "./data.js";
import { button, el } from "./dom.js";
import { fill } from "./text.js";

const MOST_EVENTS = 60; // of a row's history, around the cursor

export function headTag(head, text = head) {
  return el("span", `tag ${kindOf(head)}`, text);
}

export const algorithmView = {
  name: "algorithm",
  key: ({ player }) => player.phaseAt(player.step),

  lines({ lane, player }) {
    const blocks = lane.pseudocode.map(({ phase, step, lines }) => {
      const code = lines.map(({ heads, text }) =>
        el("span", "", headTag(heads[0], heads.join().replace(/,[a-z]+/g, ",")), " ", text),
      );
      const line = button("line code", el("b", "", phase && `${phase}: `), () => player.go(step));
      line.append(el("span", "body", ...code));
      line.classList.toggle("now", phase === player.phaseAt(player.step));
      return line;
    });
    return [lane.sorting && el("p", "verdict", lane.sorting.verdict), ...blocks];
  },
};

export const originsView = {
  name: "origins",
  key: ({ player }) => player.step,

  lines({ lane, player }) {
    const origins = lane.tell(player.step)?.origins;
    if (!origins) return [el("p", "", player.labels.loading)];
    return origins.lines.map(({ head, text, step }) =>
      button("line", el("span", "", head && headTag(head), " ", text), () => player.go(step)),
    );
  },
};

export const historyView = {
  name: "history",
  key: ({ player }) => [player.step, player.row],

  lines({ lane, player }) {
    const { row, labels } = player;
    if (row == null) return [el("p", "", labels.pickRow)];
    const events = [];
    for (const head of lane.heads) {
      lane.eachSpot(`${head}.spots`, (step, at, weight) => {
        if (at === row && weight >= lane.touched) events.push({ step, head, weight });
      });
    }
    if (!events.length) return [el("p", "", fill(labels.untouched, { row, least: lane.touched }))];
    events.sort((a, b) => a.step - b.step);
    const first = Math.max(0, events.findLastIndex((e) => e.step <= player.step) - MOST_EVENTS / 2);
    return events.slice(first, first + MOST_EVENTS).map(({ step, head, weight }) => {
      const template = kindOf(head) === "read" ? labels.wasRead : labels.wrote;
      const item = lane.at("item", step)[0] ? ` (${lane.names[step]})` : "";
      const text = fill(template, { row, weight: weight.toFixed(2) }) + item;
      const line = button("line", el("b", "", fill(labels.atStep, { step })), () =>
        player.go(step),
      );
      line.append(el("span", "", headTag(head), " ", text));
      line.classList.toggle("now", step === player.step);
      return line;
    });
  },
};
