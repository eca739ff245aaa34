// Memory at one step: before, the change, and after, with the heads beside it and their vectors below.
import { drawLegend } from "./pens.js";
import { exact, fill, signed, tickEvery } from "./text.js";

const NUMBERS = 24; // the widths of the columns beside the three matrices
const WEIGHTS = 20;
const VECTOR_HEIGHT = 27;

export const memoryView = {
  name: "memory",
  unit: "place",
  axis: (panel) => ({ span: panel.places, focus: panel.focusPlace(), along: "y" }),

  draw(pen, panel) {
    const { lane, places, player } = panel;
    const { step, look, labels } = player;
    if (!lane.tell(step)) return drawWaiting(pen, labels);
    const holders = lane.has("holder") && pen.width > 380 ? 46 : 0;
    const w = Math.floor((pen.width - NUMBERS - 2 * WEIGHTS - 14 - holders) / 3);
    const rowHeight = Math.min(26, (pen.height - 24 - 2 * VECTOR_HEIGHT) / places.count);
    const rows = { y: 18, h: rowHeight * places.count };
    const before = { ...rows, x: NUMBERS + WEIGHTS, w };
    const change = { ...rows, x: before.x + w + WEIGHTS + 6, w };
    const after = { ...rows, x: change.x + w + 8, w };
    const scale = { positive: look.positive, negative: look.negative, limit: lane.memoryLimit };

    drawMatrix(pen, before, panel, labels.before, lane.before("memory", step), scale);
    drawMatrix(pen, change, panel, labels.change, lane.at("memory.change", step), scale);
    drawMatrix(pen, after, panel, labels.after, lane.at("memory", step), scale);
    drawHeads(pen, before, panel, "read");
    drawHeads(pen, change, panel, "write");
    drawRowLabels(pen, { ...rows, x: after.x + w + 4, w: holders }, panel);

    const y = rows.y + rows.h + 4;
    const [reader, writer] = [panel.chosen("read"), panel.chosen("write")];
    drawVector(pen, { ...before, y }, panel, panel.head, "key", scale);
    drawVector(pen, { ...before, y: y + VECTOR_HEIGHT }, panel, reader, "vector", scale);
    drawVector(pen, { ...change, y }, panel, writer, "erase", { positive: look.write });
    drawVector(pen, { ...change, y: y + VECTOR_HEIGHT }, panel, writer, "add", scale);
    drawLegend(pen, { x: after.x, y: y + 19, w }, scale, signed(-scale.limit), signed(scale.limit));
    const shown = fill(labels.rowsShown, { count: places.count, rows: lane.rows });
    pen.text(shown, after.x, y + VECTOR_HEIGHT + 19, { size: 10.5, room: w + holders });
  },
};

export function drawWaiting(pen, labels) {
  pen.text(labels.loading, pen.width / 2, pen.height / 2, { size: 13, align: "center" });
}

function drawMatrix(pen, box, { lane, places, player: { labels, look } }, title, values, scale) {
  const columns = lane.arrays.memory.shape[2];
  const rowAt = (j) => lane.rowAt(places.start + j);
  const valueAt = (column, j) => values[rowAt(j) * columns + column];
  pen.text(title, box.x + box.w / 2, 8, { align: "center", size: 11.5, colour: look.ink });
  pen.cells(box, columns, places.count, valueAt, scale);
  pen.region(box, columns, places.count, (column, j) => {
    const where = fill(labels.atCell, { row: rowAt(j), column });
    const tip = [
      `${title} = ${exact(valueAt(column, j))}`,
      where,
      lane.heads.length && labels.rowHint,
    ];
    return { row: rowAt(j), place: places.start + j, tip };
  });
}

/** Each head's weights as bars that point at the matrix, and a frame on the row where it peaks. */
function drawHeads(pen, matrix, panel, kind) {
  const {
    lane,
    places,
    player: { step, look, labels },
  } = panel;
  const box = { ...matrix, x: matrix.x - WEIGHTS, w: WEIGHTS - 3 };
  const h = box.h / places.count;
  const heads = lane.headsOf(kind);
  if (!heads.length) return;
  pen.text(labels.bands[kind], box.x + box.w, 8, {
    align: "right",
    size: 10.5,
    bold: true,
    colour: look[kind],
  });
  pen.rect({ ...box, x: box.x + box.w, w: 1 }, look[kind], 0.35);
  for (const head of heads) {
    const weights = lane.at(`${head}.weighting`, step);
    const opacity = head === panel.chosen(kind) ? 1 : 0.35;
    for (let j = 0; j < places.count; j++) {
      const w = Math.min(1, weights[lane.rowAt(places.start + j)]) * box.w;
      const bar = { x: box.x + box.w - w, y: box.y + (j + 0.18) * h, w, h: h * 0.6 };
      if (w >= 0.3) pen.rect(bar, look[kind], opacity);
    }
    const { row } = lane.tell(step).heads[head];
    const frame = { ...matrix, y: box.y + (lane.placeOf(row) - places.start) * h, h };
    const style = { width: 2, opacity: opacity * Math.min(1, weights[row]) };
    if (places.holds(lane.placeOf(row))) pen.frame(frame, look[kind], style);
    else if (opacity === 1 && weights[row] >= lane.touched) {
      drawPointer(
        pen,
        matrix,
        lane.placeOf(row) < places.start,
        fill(labels.rowNumber, { row }),
        look[kind],
      );
    }
  }
  pen.region(box, 1, places.count, (_, j) => {
    const row = lane.rowAt(places.start + j);
    const weights = heads.map(
      (head) => `${head} = ${exact(lane.at(`${head}.weighting`, step)[row])}`,
    );
    return { row, place: places.start + j, tip: [...weights, fill(labels.rowNumber, { row })] };
  });
}

/** Which way to go for a head that is out of view. */
function drawPointer(pen, matrix, above, text, colour) {
  const strip = { ...matrix, y: above ? matrix.y : matrix.y + matrix.h - 15, h: 15 };
  pen.rect(strip, pen.look.paper, 0.9);
  const style = { bold: true, align: "center", colour };
  pen.text(`${above ? "↑" : "↓"} ${text}`, strip.x + strip.w / 2, strip.y + 7, style);
}

/** Row numbers on the left, and on the right what each row mostly holds. */
function drawRowLabels(pen, box, { lane, places, player }) {
  const { look, step } = player;
  const h = box.h / places.count;
  const every = tickEvery(h, 10);
  const holder = lane.at("holder", step);
  for (let j = 0; j < places.count; j++) {
    const [row, y] = [lane.rowAt(places.start + j), box.y + (j + 0.5) * h];
    if (row === player.row)
      pen.frame({ x: 1, y: y - h / 2, w: pen.width - 2, h }, look.ink, { opacity: 0.55 });
    if (row % every) continue;
    pen.text(String(row), NUMBERS - 4, y, { size: 10, align: "right" });
    if (box.w && holder[row] >= 0)
      pen.text(lane.names[holder[row]], box.x, y, { size: 10, room: box.w - 5 });
  }
  pen.region({ ...box, x: 0, w: pen.width }, 1, places.count, (_, j) => ({
    row: lane.rowAt(places.start + j),
    place: places.start + j,
  }));
}

function drawVector(pen, { x, y, w }, { lane, player: { step, labels } }, head, name, scale) {
  const values = lane.at(`${head}.${name}`, step);
  if (!values) return;
  const box = { x, y: y + 13, w, h: 13 };
  const title = `${head} · ${labels[name]}`;
  pen.text(name === "erase" ? `${title} (0–1)` : title, x, y + 6, { size: 10.5, room: w });
  pen.cells(box, values.length, 1, (column) => values[column], scale);
  pen.region(box, values.length, 1, (column) => ({
    tip: [`${title} = ${exact(values[column])}`, fill(labels.atColumn, { column })],
  }));
}
