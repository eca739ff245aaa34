// The row written against the item's priority, with the line of best fit.
import { exact, fill, signed, tickEvery } from "./text.js";

export const sortingView = {
  name: "sorting",
  backdropKey: () => "",

  backdrop(pen, { lane, player: { look, labels } }) {
    const { verdict, fits, caption, points, ends, firstRow, places } = lane.sorting;
    const box = { x: 34, y: 58, w: pen.width - 44, h: pen.height - 88 };
    const x = (priority) => box.x + ((priority + 1) / 2) * box.w;
    const y = (place) => box.y + ((place + 0.5) / places) * box.h;
    const rowAt = (place) => (firstRow + place) % lane.rows;
    pen.text(verdict, 0, 9, { size: 13, bold: true, colour: look.ink, room: pen.width });
    pen.text(fits, 0, 27, { size: 12, colour: look.ink, room: pen.width });
    pen.text(labels.row, box.x - 5, box.y - 9, { size: 10.5, align: "right" });
    pen.text(caption, box.x + box.w, box.y - 9, { size: 10.5, align: "right", room: box.w });
    pen.rect(box, look.neutral, 0.07);
    const every = tickEvery(box.h / places, 18);
    for (let place = 0; place < places; place++) {
      const style = { size: 10, align: "right" };
      if (rowAt(place) % every === 0) pen.text(String(rowAt(place)), box.x - 5, y(place), style);
    }
    for (const priority of [-1, -0.5, 0, 0.5, 1]) {
      pen.text(signed(priority), x(priority), box.y + box.h + 9, { size: 10, align: "center" });
    }
    pen.text(labels.bands.priority, x(0), pen.height - 7, { size: 10.5, align: "center" });
    for (const [priority, place] of points) {
      pen.dot(x(priority), y(place), 2.6, look.write, 0.7);
      pen.region({ x: x(priority) - 3, y: y(place) - 3, w: 6, h: 6 }, 1, 1, () => ({
        tip: [
          `${labels.bands.priority} = ${exact(priority)}`,
          fill(labels.rowNumber, { row: rowAt(place) }),
        ],
      }));
    }
    pen.line(
      [
        [x(-1), y(ends[0])],
        [x(1), y(ends[1])],
      ],
      look.ink,
      { width: 1.5, dash: [5, 4] },
    );
  },

  draw() {},
};
