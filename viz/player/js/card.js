// A card with tabs. It shows one of its views: a figure, or lines of text.
import { button, el, iconButton, select } from "./dom.js";
import { Figure } from "./figure.js";
import { fill } from "./text.js";

export class Card {
  constructor(panel, area, views) {
    const { labels } = panel.player;
    Object.assign(this, { panel, views, view: views[0] });
    this.tabs = views.map((view) => {
      const tab = button("tab", labels.views[view.name], () => panel.open(view.name));
      return Object.assign(tab, { role: "tab" });
    });
    const tabs = Object.assign(el("div", "tabs", ...this.tabs), { role: "tablist" });
    if (views[0].lines) this.notes = el("div", "notes");
    else this.figure = new Figure(panel);
    const header = el("header", "", tabs, this.figure && this.tools(labels));
    this.element = el("section", `card ${area}`, header, this.notes ?? this.figure.element);
  }

  tools(labels) {
    const { panel, figure } = this;
    const heads = panel.lane.heads.map((head) => [head, head]);
    this.headChoice = select(heads, labels.head, (head) => panel.player.pickHead(head));
    this.zooms = [
      iconButton("zoomOut", labels.zoomOut, () => figure.zoom(2)),
      iconButton("zoomIn", labels.zoomIn, () => figure.zoom(0.5)),
    ];
    const saves = ["SVG", "PNG"].map((format) =>
      button(
        "save",
        format,
        () => figure.save(format.toLowerCase()),
        fill(labels.save, { format }),
      ),
    );
    return el("div", "tools", this.headChoice, ...this.zooms, ...saves);
  }

  draw() {
    const { view, panel } = this;
    this.element.dataset.view = view.name;
    this.tabs.forEach((tab, index) => (tab.ariaSelected = String(this.views[index] === view)));
    if (this.notes) return this.drawNotes();
    this.headChoice.hidden = view.name !== "addressing";
    this.headChoice.value = panel.head;
    for (const zoom of this.zooms) zoom.hidden = !view.axis;
    this.figure.element.ariaLabel = panel.player.labels.views[view.name];
    this.figure.show(view);
  }

  drawNotes() {
    const { view, panel, notes } = this;
    const key = [view.name, view.key(panel)].join();
    if (key === this.drawn?.key && panel.lane === this.drawn.lane) return;
    this.drawn = { key, lane: panel.lane };
    const focused = [...notes.children].indexOf(notes.getRootNode().activeElement);
    notes.replaceChildren(...view.lines(panel).filter(Boolean));
    notes.children[focused]?.focus();
    const now = notes.querySelector(".now");
    const hidden = now ? now.offsetTop + now.offsetHeight - notes.clientHeight : 0;
    notes.scrollTop = Math.min(hidden, now?.offsetTop ?? 0);
  }
}
