// Telling Python where the cursor is: after a pause, or at once when the next window is needed.

const PAUSE = 350; // milliseconds
const PATIENCE = 3000; // after which a request that got no answer is sent again

export class Link {
  constructor(player) {
    this.player = player;
  }

  get needsWindow() {
    const { step, scene } = this.player;
    return step < scene.comfort[0] || step >= scene.comfort[1];
  }

  moved() {
    const { scene, playing } = this.player;
    if (!this.host.setStateValue || this.waiting) return;
    clearTimeout(this.timer);
    if (this.needsWindow) {
      this.waiting = true;
      this.timer = setTimeout(() => this.arrived(), PATIENCE);
      this.report();
    } else if (scene.editable && !playing) this.timer = setTimeout(() => this.report(), PAUSE);
  }

  arrived() {
    const waited = this.waiting;
    this.waiting = false;
    if (waited || (this.host.setStateValue && this.needsWindow)) this.moved();
  }

  report() {
    const { step, head = "", scene } = this.player;
    if (scene.editable) keepInAddress({ step, head });
    this.host.setStateValue("cursor", { step, head, at: Date.now() });
  }

  close() {
    clearTimeout(this.timer);
  }
}

/** Python writes the same address next. Finding it there already, Streamlit adds no history entry. */
function keepInAddress(values) {
  const parts = location.search.slice(1).split("&").filter(Boolean);
  for (const [name, value] of Object.entries(values)) {
    const index = parts.findIndex((part) => part.startsWith(`${name}=`));
    if (value !== "") parts[index < 0 ? parts.length : index] = `${name}=${value}`;
  }
  history.replaceState(history.state, "", `?${parts.join("&")}`);
}
