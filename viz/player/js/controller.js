// The controller's activations, which are its registers: now, and over the steps around now.
import { drawWaiting } from "./memory.js";
import { drawLegend } from "./pens.js";
import { clamp } from "./span.js";
import { exact, fill, tickEvery } from "./text.js";

const HIDDEN = "controller.hidden";
const MOST_STEPS = 48;

export const controllerView = {
  name: "controller",

  draw(pen, { lane, player }) {
    const { step, look, labels, scene } = player;
    const now = lane.at(HIDDEN, step);
    if (!now) return drawWaiting(pen, labels);
    const [, layers, units] = lane.arrays[HIDDEN].shape;
    const scale = { positive: look.positive, negative: look.negative };
    const title = { size: 11.5, colour: look.ink };
    const about = (at, index) => {
      const where = { step: at, layer: Math.floor(index / units), unit: index % units };
      return [exact(lane.at(HIDDEN, at)[index]), fill(labels.atUnit, where)];
    };
    const x = 44;
    const w = pen.width - x - 2;

    pen.text(fill(labels.now, { step }), x, 8, title);
    drawLegend(pen, { x: pen.width - 92, y: 8, w: 90 }, scale, "−1", "+1");
    const across = Math.min(units, units > 128 ? 64 : units % 25 ? 32 : 25);
    const down = Math.ceil(units / across);
    const h = Math.min((w / across) * down, (pen.height * 0.36) / layers - 4);
    for (let layer = 0; layer < layers; layer++) {
      const box = { x, y: 18 + layer * (h + 4), w, h };
      const unit = (i, j) => (j * across + i < units ? layer * units + j * across + i : null);
      pen.text(fill(labels.layer, { layer }), 0, box.y + h / 2, { size: 10.5, room: x - 4 });
      pen.cells(box, across, down, (i, j) => now[unit(i, j)] ?? 0, scale);
      pen.region(box, across, down, (i, j) => ({
        tip: unit(i, j) == null ? null : about(step, unit(i, j)),
      }));
    }

    const top = 18 + layers * (h + 4) + 20;
    const count = Math.min(MOST_STEPS, scene.window[1] - scene.window[0]);
    const first = clamp(step - (count >> 1), scene.window[0], scene.window[1] - count);
    const box = { x, y: top, w, h: pen.height - top - 16 };
    const columns = Array.from({ length: count }, (_, i) => lane.at(HIDDEN, first + i));
    pen.text(labels.units, x, top - 10, title);
    pen.cells(box, count, now.length, (i, j) => columns[i][j], scale);
    pen.region(box, count, now.length, (i, j) => ({ step: first + i, tip: about(first + i, j) }));
    pen.frame({ ...box, x: x + ((step - first) * w) / count, w: w / count }, look.accent, {
      width: 1.5,
    });
    for (let layer = 0; layer < layers; layer++) {
      pen.text(fill(labels.layer, { layer }), 0, top + ((layer + 0.5) * box.h) / layers, {
        size: 10.5,
        room: x - 4,
      });
    }
    const every = tickEvery(w / count, 26);
    for (let at = Math.ceil(first / every) * every; at < first + count; at += every) {
      pen.text(String(at), x + ((at - first + 0.5) * w) / count, pen.height - 7, {
        size: 10,
        align: "center",
      });
    }
    pen.text(labels.step, 0, pen.height - 7, { size: 10.5 });
  },
};
