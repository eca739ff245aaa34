// The bytes from packing.py, and looking numbers up in them.

export function unpack(bytes) {
  const length = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const scene = JSON.parse(new TextDecoder().decode(bytes.subarray(4, 4 + length)));
  const floats = new Float32Array(bytes.slice(4 + length).buffer); // a copy, for alignment
  scene.lanes = scene.lanes.map((lane) => new Lane(lane, floats, scene.window[0]));
  return scene;
}

/** One machine's run: the fields of overview.py, and its arrays. */
class Lane {
  constructor(fields, floats, windowStart) {
    Object.assign(this, fields, { floats, windowStart });
  }

  has(name) {
    return name in this.arrays;
  }

  /** How many numbers the array has for each step. */
  width(name) {
    return this.arrays[name].shape.slice(1).reduce((a, b) => a * b, 1);
  }

  all(name) {
    const { offset, shape } = this.arrays[name];
    return this.floats.subarray(offset, offset + shape[0] * this.width(name));
  }

  /** One step's numbers, or null if the array is missing or the step is outside the window. */
  at(name, step) {
    const note = this.arrays[name];
    const index = step - note?.first;
    if (!note || index < 0 || index >= note.shape[0]) return null;
    const width = this.width(name);
    return this.floats.subarray(note.offset + index * width, note.offset + (index + 1) * width);
  }

  before(name, step) {
    return this.at(name, step - 1) ?? this.at(`${name}.before`, step);
  }

  /** The words for a step. */
  tell(step) {
    return this.told[step - this.windowStart];
  }

  headsOf(kind) {
    return this.heads.filter((head) => kindOf(head) === kind);
  }

  /** Calls visit(step, row, weight) for each of a head's weights on the timeline. */
  eachSpot(name, visit) {
    if (!this.has(name)) return;
    const spots = this.all(name);
    for (let i = 0; i < spots.length; i += 3) visit(spots[i], spots[i + 1], spots[i + 2]);
  }

  // Memory is a ring, drawn from its first row in use. A place is a position in that drawing.
  placeOf(row) {
    return (row - this.firstRow + this.rows) % this.rows;
  }

  rowAt(place) {
    return (place + this.firstRow) % this.rows;
  }
}

export function kindOf(head) {
  return head.startsWith("read") ? "read" : "write";
}
