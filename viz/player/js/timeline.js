// The episode over time: a stack of bands, the cursor, and the path of an output back to its input.
import { bandsOf } from "./bands.js";
import { Span } from "./span.js";
import { tickEvery } from "./text.js";

const GUTTER = 70; // for the bands' labels
const BAND_GAP = 6;
const PHASE_HEIGHT = 16;

export const timelineView = {
  name: "timeline",
  unit: "step",
  axis: ({ player }) => ({ span: player.span, focus: player.step, along: "x" }),
  backdropKey: ({ player, head }) => [player.span.start, player.span.count, head],

  backdrop(pen, panel) {
    const { span, labels } = panel.player;
    const area = { x: GUTTER, y: 2, w: pen.width - GUTTER - 16, h: pen.height - 20 };
    const w = area.w / span.count;
    const x = (step) => area.x + (step - span.start) * w;
    const time = { x, w, middle: (step) => x(step) + w / 2, places: placesInView(panel) };
    const bands = bandsOf(panel);
    shareHeight(bands, area.h - PHASE_HEIGHT - BAND_GAP * bands.length);
    drawPhases(pen, { ...area, h: PHASE_HEIGHT }, panel, time);
    const plan = { time, area, bands: {} };
    let y = area.y + PHASE_HEIGHT;
    for (const band of bands) {
      const box = { ...area, y: Math.round(y + BAND_GAP), h: Math.round(band.height) };
      if (band.label) pen.text(band.label, 0, box.y + box.h / 2, { room: GUTTER - 5 });
      plan.bands[band.name] = { box, ...band.paint(pen, box, panel, time) };
      y = box.y + box.h;
    }
    area.h = y - area.y;
    pen.text(labels.step, 0, y + 9);
    pen.region({ ...area, h: area.h + 16 }, span.count, 1, (i) => ({ step: span.start + i }));
    return plan;
  },

  draw(pen, panel, plan) {
    const { step, span, look, row } = panel.player;
    const { time, area, bands } = plan;
    for (const band of [bands.read, bands.write]) {
      if (row == null || !band?.visible(span.start, row)) continue;
      pen.frame({ ...band.cell(span.start, row), w: area.w }, look.ink, { opacity: 0.45 });
    }
    drawTicks(pen, panel.player, plan);
    if (!span.holds(step)) return;
    const column = { ...area, x: time.x(step) - 0.5, w: Math.max(2, time.w) };
    pen.rect(column, look.accent, 0.09);
    pen.frame(column, look.accent, { width: 1.5 });
    const tag = pen.measure(String(step), { size: 10, bold: true }) + 10;
    pen.rect(
      { x: time.middle(step) - tag / 2, y: area.y + area.h + 2, w: tag, h: 14 },
      look.accent,
    );
    const style = { size: 10, bold: true, align: "center", colour: "#ffffff" };
    pen.text(String(step), time.middle(step), area.y + area.h + 9, style);
    if (panel.showing("origins")) drawPaths(pen, panel, plan);
  },
};

/** The steps' numbers, but for those that the cursor's own would half cover. */
function drawTicks(pen, { span, scene, step }, { time, area }) {
  const room = scene.steps > 999 ? 34 : 24;
  const every = tickEvery(time.w, room);
  for (let tick = Math.ceil(span.start / every) * every; tick < span.stop; tick += every) {
    if (Math.abs(tick - step) * time.w < room) continue;
    pen.text(String(tick), time.middle(tick), area.y + area.h + 9, { size: 10, align: "center" });
  }
}

function shareHeight(bands, height) {
  const flexible = bands
    .filter((band) => !band.height)
    .sort((a, b) => a.most / a.share - b.most / b.share);
  let left = height - bands.reduce((sum, band) => sum + (band.height || 0), 0);
  let shares = flexible.reduce((sum, band) => sum + band.share, 0);
  for (const band of flexible) {
    band.height = Math.max(8, Math.min(band.most, (left * band.share) / shares));
    left -= band.height;
    shares -= band.share;
  }
}

/** The rows that the heads visit during the steps in view. */
function placesInView({ lane, player: { span } }) {
  const places = new Span(lane.rows, lane.rowsInUse);
  let [low, high] = [Infinity, -Infinity];
  for (const head of span.whole ? [] : lane.heads) {
    lane.eachSpot(`${head}.spots`, (step, row, weight) => {
      if (!span.holds(step) || weight < lane.touched) return;
      [low, high] = [Math.min(low, lane.placeOf(row)), Math.max(high, lane.placeOf(row))];
    });
  }
  if (low <= high) {
    places.count = Math.min(lane.rows, Math.max(8, high - low + 3));
    places.moveTo(low - 1);
  }
  return places;
}

function drawPhases(pen, box, { lane, player }, time) {
  const { span, look, scene } = player;
  for (const phase of lane.phases) {
    const [start, stop] = [Math.max(phase.start, span.start), Math.min(phase.stop, span.stop)];
    if (start >= stop) continue;
    const part = { ...box, x: time.x(start), w: Math.max(1, (stop - start) * time.w - 1) };
    pen.rect(part, look.neutral, ["input", "output"].includes(phase.kind) ? 0.16 : 0.4);
    const style = { size: 10.5, align: "center", colour: look.ink };
    const fits = pen.measure(phase.name, style) < part.w;
    if (fits) pen.text(phase.name, part.x + part.w / 2, box.y + box.h / 2, style);
  }
  const forced = lane === scene.lanes[0] ? scene.interventions : [];
  const marks = [
    [forced, look.accent, box.y],
    [scene.breakpoints, look.wrong, box.y + box.h - 2],
  ];
  for (const [group, colour, y] of marks) {
    for (const step of group.flatMap((mark) => mark.steps).filter((step) => span.holds(step))) {
      pen.rect({ x: time.x(step), y, w: Math.max(1.5, time.w - 1), h: 3 }, colour);
    }
  }
  pen.region(box, span.count, 1, (i) => {
    const step = span.start + i;
    const notes = [...forced, ...scene.breakpoints].filter((mark) => mark.steps.includes(step));
    const tip = [player.phaseAt(step), ...notes.map((mark) => mark.label)].filter(Boolean);
    return { step, tip: tip.length ? tip : null };
  });
}

/** From the output down to the row read, back along it to the write, and up to the input. */
function drawPaths(pen, { lane, player: { step, look } }, { time, bands }) {
  const middle = ({ x, y, w, h }) => [x + w / 2, y + h / 2];
  const column = (band, at) => ({ ...band.box, x: time.x(at) - 0.5, w: time.w });
  const foot = (band) => band.box.y + band.box.h;
  if (bands.output) pen.frame(column(bands.output, step), look.read, { width: 2.5 });
  for (const path of lane.tell(step)?.origins?.paths ?? []) {
    if (!bands.read.visible(path.read, path.row)) continue;
    const read = middle(bands.read.cell(path.read, path.row));
    const stroke = (weight) => ({ width: 2, opacity: 0.25 + 0.75 * weight });
    if (bands.output)
      pen.line([[time.middle(step), foot(bands.output)], read], look.read, stroke(path.weight));
    for (const [writer, share] of path.writers) {
      if (!bands.write.visible(writer, path.row)) continue;
      const written = middle(bands.write.cell(writer, path.row));
      const style = stroke(path.weight * share);
      pen.line([read, [written[0], read[1]], written], look.ink, {
        ...style,
        width: 1.5,
        dash: [4, 3],
      });
      if (bands.input) {
        pen.line([written, [written[0], foot(bands.input)]], look.write, style);
        pen.frame(column(bands.input, writer), look.write, { ...style, width: 2.5 });
      }
      pen.dot(...written, 3, look.ink, style.opacity);
    }
    pen.dot(...read, 3, look.ink);
  }
}
