// The bands of the timeline. Each has a label, a height or a share of what is left, and a painter.
import { kindOf } from "./data.js";
import { drawLegend } from "./pens.js";
import { exact, fill, signed, tickEvery } from "./text.js";

export function bandsOf(panel) {
  const { lane, head, player } = panel;
  const { look, labels } = player;
  const names = labels.bands;
  const bits = { positive: look.bit, negative: look.negative };
  const either = { positive: look.positive, negative: look.negative };
  const own = { positive: head && look[kindOf(head)] };
  const starting = (prefix) => Object.keys(lane.arrays).filter((name) => name.startsWith(prefix));
  const short = (name) => names[name.split(".")[1]] ?? name.split(".")[1];
  return [
    lane.text && characterBand(names.text, lane.text.input),
    gridBand(lane, "input", names.input, bits),
    ...starting("value.").map((name) => valueBand(name, short(name))),
    gridBand(lane, "target", names.target, bits),
    gridBand(lane, "output", names.output, bits),
    lane.text && characterBand(names.text, lane.text.output),
    lane.has("wrong") && countBand(names.wrong),
    gridBand(lane, "difference", names.difference, either),
    ...["write", "read"].map(
      (kind) => lane.headsOf(kind).length && weightingBand(kind, names[kind]),
    ),
    gridBand(lane, `${head}.gate.all`, `${head} ${names.gate}`, own, 10),
    gridBand(lane, `${head}.shift.all`, `${head} ${names.shift}`, own, 24),
    ...starting("extra.").map((n) =>
      gridBand(lane, n, short(n), { ...either, limit: lane.extras[n] }),
    ),
    Object.keys(lane.broken).length && brokenBand(names.broken),
  ].filter(Boolean);
}

function gridBand(lane, name, label, scale, height) {
  if (!lane.has(name)) return null;
  const [values, width] = [lane.all(name), lane.width(name)];
  const offsets = name.endsWith(".shift.all");
  const paint = (pen, box, { player }, time) => {
    const { span, labels, look } = player;
    const valueAt = (i, j) => values[(span.start + i) * width + j];
    pen.cells(box, span.count, width, valueAt, scale);
    if (name === "output") markOutput(pen, box, lane, span, time, look);
    const offsetAt = (j) => signed(j - (width >> 1));
    for (const j of offsets && width > 1 ? [0, width - 1] : []) {
      pen.text(offsetAt(j), box.x + box.w + 3, box.y + (j ? box.h - 4 : 4), { size: 9 });
    }
    pen.region(box, span.count, width, (i, j) => {
      const step = span.start + i;
      const answer = (name === "output" || name === "target") && lane.heads.length > 0;
      const where = fill(offsets || width === 1 ? labels.atStep : labels.atBit, { step, bit: j });
      const title = `${label}${offsets ? ` ${offsetAt(j)}` : ""} = ${exact(valueAt(i, j))}`;
      const flip = name === "input" &&
        player.scene.editable &&
        lane.at("item", step)[0] && { step, bit: j };
      const hint = answer ? labels.traceHint : flip && labels.flipHint;
      return { step, answer, flip, tip: [title, where, hint] };
    });
  };
  const share = Math.min(width, 12) * (name === "difference" ? 0.6 : 1);
  return { name, label, paint, height: height ?? (width === 1 ? 16 : 0), share, most: 13 * width };
}

/** Fade the steps that are not scored, and colour the bits that are wrong. */
function markOutput(pen, box, lane, span, time, look) {
  const [scored, width] = [lane.all("scored"), lane.width("output")];
  for (let step = span.start, from = step; step <= span.stop; step++) {
    if (step < span.stop && !scored[step]) continue;
    const faded = { ...box, x: time.x(from), w: (step - from) * time.w };
    if (step > from) pen.rect(faded, look.paper, 0.86);
    from = step + 1;
  }
  if (!lane.has("wrong")) return;
  const wrong = lane.all("wrong");
  const valueAt = (i, j) => 0.7 * wrong[(span.start + i) * width + j];
  pen.paint(box, span.count, width, valueAt, { positive: look.wrong });
}

function characterBand(label, characters) {
  const paint = (pen, box, { player: { span, look } }, time) => {
    for (let step = span.start; step < span.stop && time.w >= 6; step++) {
      const style = { size: 13, bold: true, align: "center", colour: look.ink, room: time.w + 2 };
      pen.text(characters[step], time.middle(step), box.y + box.h / 2, style);
    }
  };
  return { label, paint, height: 12 };
}

/** A number that comes with each item, as a bar from −1 to 1. */
function valueBand(name, label) {
  const paint = (pen, box, { lane, player: { span, look, labels } }, time) => {
    const values = lane.all(name);
    const numbered = time.w >= 15;
    const half = (box.h - (numbered ? 11 : 0)) / 2;
    pen.rect({ ...box, y: box.y + half, h: 1 }, look.neutral, 0.3);
    for (let step = span.start; step < span.stop; step++) {
      const value = values[step];
      if (Number.isNaN(value)) continue;
      const h = Math.min(1, Math.abs(value)) * half;
      const bar = {
        x: time.x(step) + time.w * 0.15,
        w: time.w * 0.65,
        y: box.y + half - (value > 0 ? h : 0),
        h,
      };
      pen.rect(bar, value < 0 ? look.negative : look.positive);
      const text = value
        .toFixed(time.w >= 21 ? 2 : 1)
        .replace(/1\.0+$/, "1")
        .replace("0.", ".")
        .replace("-", "−");
      const style = { size: 9.5, align: "center", colour: look.ink };
      if (numbered) pen.text(text, time.middle(step), box.y + box.h - 4, style);
    }
    pen.region(box, span.count, 1, (i) => {
      const step = span.start + i;
      const tip = [`${label} = ${exact(values[step])}`, fill(labels.atStep, { step })];
      return { step, tip: Number.isNaN(values[step]) ? null : tip };
    });
  };
  return { label, paint, height: 40 };
}

function markerBand(label, notesAt, textAt) {
  const paint = (pen, box, { lane, player: { span, look, labels } }, time) => {
    pen.cells(box, span.count, 1, null, {});
    const notes = notesAt(lane);
    for (let step = span.start; step < span.stop; step++) {
      if (!notes(step).length) continue;
      pen.rect({ ...box, x: time.x(step), w: Math.max(1, time.w - 1), h: box.h - 1 }, look.wrong);
      const style = { size: 9, bold: true, align: "center", colour: "#ffffff" };
      if (time.w >= 10) pen.text(textAt(lane, step, notes), time.middle(step), box.y + 5, style);
    }
    pen.region(box, span.count, 1, (i) => {
      const step = span.start + i;
      const lines = notes(step).length ? notes(step).slice(0, 8) : [`${label} = 0`];
      return { step, tip: [...lines, fill(labels.atStep, { step })] };
    });
  };
  return { label, paint, height: 11 };
}

function countBand(label) {
  const count = (lane, step) => lane.at("wrong.count", step)[0];
  const notesAt = (lane) => (step) =>
    count(lane, step) ? [`${label} = ${count(lane, step)}`] : [];
  return markerBand(label, notesAt, (lane, step) => String(count(lane, step)));
}

function brokenBand(label) {
  const notesAt = (lane) => {
    const rules = Object.entries(lane.broken).map(([name, steps]) => [name, new Set(steps)]);
    return (step) => rules.filter(([, steps]) => steps.has(step)).map(([name]) => name);
  };
  return markerBand(label, notesAt, (_, step, notes) => String(notes(step).length));
}

/** All heads of one kind. The chosen head is drawn in full and the others faintly. */
function weightingBand(kind, label) {
  const paint = (pen, box, panel, time) => {
    const { lane, player } = panel;
    const { span, look, labels } = player;
    const { places } = time;
    const h = box.h / places.count;
    const heads = lane.headsOf(kind);
    const visible = (step, row) => span.holds(step) && places.holds(lane.placeOf(row));
    const cell = (step, row) => ({
      x: time.x(step),
      y: box.y + (lane.placeOf(row) - places.start) * h,
      w: Math.max(1.5, time.w - (time.w >= 9)),
      h: Math.max(1.5, h - (h >= 5.5)),
    });
    pen.cells(box, span.count, places.count, null, { ground: [look[kind], 0.06] });
    const strongest = new Map(); // for each cell, as opacities laid over each other would add up
    for (const head of heads) {
      const strength = heads.includes(panel.head) && head !== panel.head ? 0.35 : 1;
      lane.eachSpot(`${head}.spots`, (step, row, weight) => {
        const at = step * lane.rows + row;
        if (visible(step, row))
          strongest.set(at, Math.max(weight * strength, strongest.get(at) ?? 0));
      });
    }
    for (const [at, weight] of strongest) {
      pen.rect(cell(Math.floor(at / lane.rows), at % lane.rows), look[kind], weight);
    }
    if (lane.arrays[`${panel.chosen(kind)}.original`]?.shape[0]) {
      pen.text(labels.original, box.x + 4, box.y + box.h - 8, { size: 10, room: box.w * 0.6 });
    }
    lane.eachSpot(`${panel.chosen(kind)}.original`, (step, row) => {
      if (visible(step, row)) pen.frame(cell(step, row), look.ink, { dash: [2, 2], opacity: 0.55 });
    });
    const every = tickEvery(h, 13);
    for (let j = 0, last = -Infinity; j < places.count; j++) {
      const row = lane.rowAt(places.start + j);
      if (row % every || (j - last) * h < 13 || (places.count - j) * h < 4) continue;
      pen.text(String(row), box.x - 4, box.y + (j + 0.5) * h, { size: 9.5, align: "right" });
      last = j;
    }
    pen.text(label, 0, box.y + box.h / 2 - 14, { bold: true, size: 12, colour: look[kind] });
    pen.text(labels.row, 0, box.y + box.h / 2, { size: 10.5 });
    drawLegend(pen, { x: 0, y: box.y + box.h / 2 + 14, w: 42 }, { positive: look[kind] }, 0, 1);
    pen.region(box, span.count, places.count, (i, j) => {
      const [step, row] = [span.start + i, lane.rowAt(places.start + j)];
      const weights = heads.map((head) => [head, weightAt(lane, head, step, row)]);
      const lines = weights
        .filter(([, w]) => w != null)
        .map(([head, w]) => `${head} = ${exact(w)}`);
      return {
        step,
        tip: [...(lines.length ? lines : ["≈ 0"]), fill(labels.atRow, { step, row })],
      };
    });
    return { cell, visible };
  };
  return { name: kind, paint, share: 17, most: 400 };
}

function weightAt(lane, head, step, row) {
  let weight = lane.at(`${head}.weighting`, step)?.[row];
  if (weight == null) {
    lane.eachSpot(`${head}.spots`, (s, r, w) => s === step && r === row && (weight = w));
  }
  return weight;
}
