// One head's way to its rows: content, gated, shifted, sharpened. Each stage is drawn over the last.
import { kindOf } from "./data.js";
import { drawWaiting } from "./memory.js";
import { exact, fill, signed, tickEvery } from "./text.js";

const AXIS = 14; // the width of the scale on the left
const PARAMETERS = {
  content: ["β", "strength"],
  gated: ["g", "gate"],
  weighting: ["γ", "sharpness"],
};

export const addressingView = {
  name: "addressing",
  unit: "place",
  axis: (panel) => ({ span: panel.places, focus: panel.focusPlace(), along: "x" }),

  draw(pen, panel) {
    const { lane, head, places, player } = panel;
    const { step, labels } = player;
    const told = lane.tell(step)?.heads[head];
    if (!told) return drawWaiting(pen, labels);
    const stages = Object.keys(told.worked);
    const height = Math.min(190, (pen.height - 14) / stages.length);
    const lines = height >= 104 ? 3 : 2; // the general formula gives way first
    const w = (pen.width - AXIS) / places.count;
    stages.forEach((stage, index) => {
      const y = index * height;
      drawHeading(pen, y + 9, panel, stage);
      const style = { size: 12, room: pen.width };
      if (lines === 3) pen.text(labels.formulas[stage], 0, y + 26, style);
      pen.text(told.worked[stage], 0, y + 15 * lines - 4, { ...style, colour: player.look.ink });
      pen.region({ x: 0, y: y + 18, w: pen.width, h: 15 * lines - 15 }, 1, 1, () => ({
        tip: [labels.formulas[stage], told.worked[stage]],
      }));
      const top = 15 * lines + 7;
      const gap = index < stages.length - 1 ? 9 : 1;
      drawBars(
        pen,
        { x: AXIS, y: y + top, w: w * places.count, h: height - top - gap },
        panel,
        stage,
      );
    });
    const every = tickEvery(w, lane.rows > 999 ? 28 : 20);
    for (let j = 0; j < places.count; j++) {
      const row = lane.rowAt(places.start + j);
      const style = { size: 10, align: "center" };
      if (row % every === 0)
        pen.text(String(row), AXIS + (j + 0.5) * w, stages.length * height + 7, style);
    }
  },
};

/** The stage's name, and what the controller emitted for it. */
function drawHeading(pen, y, { lane, head, player: { step, look, labels } }, stage) {
  const colour = look[kindOf(head)];
  const bold = { size: 12.5, bold: true, colour: look.ink };
  const x = 10 + Math.max(...Object.values(labels.stages).map((name) => pen.measure(name, bold)));
  pen.text(labels.stages[stage], 0, y, bold);
  if (stage === "content") pen.text(head, pen.width, y, { ...bold, colour, align: "right" });
  const [symbol, name] = PARAMETERS[stage] ?? ["s", "shift"];
  const values = lane.at(`${head}.${name}`, step);
  if (values) {
    const offset = (i) => (name === "shift" ? `(${signed(i - (values.length >> 1))})` : "");
    const all = Array.from(values, (value, i) => ({ value, name: symbol + offset(i) }));
    const largest = all.toSorted((a, b) => b.value - a.value).slice(0, 3);
    const text = all
      .filter((p) => largest.includes(p))
      .map((p) => `${p.name} = ${p.value.toFixed(2)}`);
    pen.text(text.join(" \u2002"), x, y, { ...bold, size: 12, colour, room: pen.width - x });
    pen.region({ x, y: y - 8, w: name === "shift" ? pen.width - x : 64, h: 16 }, 1, 1, () => ({
      tip: all.map((p) => `${p.name} = ${exact(p.value)}`),
    }));
  }
  const entropies = ["shifted", "weighting"].map((s) => lane.at(`${head}.${s}.entropy`, step)?.[0]);
  if (stage === "weighting" && entropies[0] != null) {
    const [before, after] = entropies.map((bits) => bits.toFixed(2));
    const style = { align: "right", colour: look.ink, room: pen.width - x - 62 };
    pen.text(fill(labels.entropy, { before, after }), pen.width, y, style);
  }
}

function drawBars(pen, box, { lane, head, places, player }, stage) {
  const { step, look, labels } = player;
  const colour = look[kindOf(head)];
  const weights = lane.at(`${head}.${stage}`, step);
  const earlier = {
    gated: lane.before(`${head}.weighting`, step),
    shifted: lane.at(`${head}.gated`, step),
    weighting: lane.at(`${head}.shifted`, step),
  }[stage];
  const w = box.w / places.count;
  const rowAt = (j) => lane.rowAt(places.start + j);
  const bar = (j, weight) => {
    const h = Math.min(1, weight) * box.h;
    return { x: box.x + (j + 0.12) * w, y: box.y + box.h - h, w: w * 0.76, h };
  };
  pen.rect(box, look.neutral, 0.07);
  pen.text("1", box.x - 5, box.y + 4, { size: 9, align: "right" });
  pen.text("0", box.x - 5, box.y + box.h - 3, { size: 9, align: "right" });
  let peak = 0;
  for (let j = 0; j < places.count; j++) {
    const [row, weight] = [rowAt(j), weights[rowAt(j)]];
    if (row === player.row) pen.rect({ ...box, x: box.x + j * w, w }, look.ink, 0.08);
    if (weight > 0.002) pen.rect(bar(j, weight), colour, stage === "weighting" ? 1 : 0.6);
    if (earlier?.[row] * box.h > 0.7) pen.frame(bar(j, earlier[row]), look.ink, { opacity: 0.8 });
    if (weight > weights[rowAt(peak)]) peak = j;
  }
  pen.rect({ ...box, y: box.y + box.h, h: 1 }, look.neutral, 0.45);
  if (earlier && box.h > 20) {
    const right = peak < places.count / 2; // the note keeps clear of the tallest bar
    const style = { size: 10, align: right ? "right" : "left", room: box.w * 0.45 };
    pen.text(labels.outlines[stage], right ? box.x + box.w - 4 : box.x + 4, box.y + 8, style);
  }
  pen.region(box, places.count, 1, (j) => {
    const row = rowAt(j);
    const outline = earlier && `${labels.outlines[stage]} = ${exact(earlier[row])}`;
    const tip = [
      `${labels.stages[stage]} = ${exact(weights[row])}`,
      outline,
      fill(labels.rowNumber, { row }),
    ];
    return { row, place: places.start + j, tip };
  });
}
