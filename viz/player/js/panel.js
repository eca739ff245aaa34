// Everything about one machine: what its heads are doing, in words, above its cards.
import { addressingView } from "./addressing.js";
import { Card } from "./card.js";
import { controllerView } from "./controller.js";
import { kindOf } from "./data.js";
import { button, el, setText } from "./dom.js";
import { memoryView } from "./memory.js";
import { algorithmView, headTag, historyView, originsView } from "./notes.js";
import { sortingView } from "./sorting.js";
import { clamp, Span } from "./span.js";
import { fill } from "./text.js";
import { timelineView } from "./timeline.js";

const ROWS_AT_FIRST = 32; // past this, memory shows the rows around the chosen head
const MOST_ROWS = 256;

export class Panel {
  constructor(player, lane, narrow) {
    Object.assign(this, { player, lane, lastOfKind: {} });
    this.places = new Span(lane.rows, Math.min(lane.rowsInUse, ROWS_AT_FIRST), MOST_ROWS);
    const areas = Object.entries(arrange(lane, narrow)).filter(([, views]) => views.length);
    this.cards = areas.map(([area, views]) => new Card(this, area, views));
    const cards = el("div", "cards", ...this.cards.map((card) => card.element));
    cards.dataset.areas = areas.map(([area]) => area).join(" ");
    this.element = el("div", "panel", this.narration(), cards);
    this.element.classList.toggle("narrow", narrow);
  }

  /** The head whose addressing is shown. A second machine may not have the player's choice. */
  get head() {
    const { lane, player } = this;
    return lane.heads.includes(player.head) ? player.head : lane.heads[0];
  }

  /** The read or write head that was chosen last. */
  chosen(kind) {
    return this.lastOfKind[kind] ?? this.lane.headsOf(kind)[0];
  }

  focusPlace() {
    const row = this.player.row ?? this.lane.tell(this.player.step)?.heads[this.head]?.row;
    return row == null ? this.places.start : this.lane.placeOf(row);
  }

  showing(name) {
    return this.cards.some((card) => card.view.name === name);
  }

  open(name) {
    for (const card of this.cards) card.view = card.views.find((v) => v.name === name) ?? card.view;
    this.player.draw();
  }

  nextView() {
    const card = this.cards.find((card) => card.figure && card.views.length > 1);
    if (card) this.open(card.views[(card.views.indexOf(card.view) + 1) % card.views.length].name);
  }

  narration() {
    const { lane, player } = this;
    const { scene, labels } = player;
    this.lines = [...lane.headsOf("write"), ...lane.headsOf("read")].map((head) => {
      const [mode, sentence] = [el("span", "mode"), el("span", "sentence")];
      const line = button("line", headTag(head), () => player.pickHead(head));
      line.append(mode, sentence);
      line.classList.add(kindOf(head));
      return { head, line, mode, sentence };
    });
    this.note = el("p");
    const lines = el(
      "div",
      "sentences",
      ...(lane.heads.length ? this.lines.map((l) => l.line) : [this.note]),
    );
    lines.classList.toggle("many", lane.heads.length > 3);
    const first = lane === scene.lanes[0];
    const canRule = scene.editable && first && lane.heads.length > 0;
    this.rule = canRule && button("action", labels.makeRule, () => player.makeRule());
    const facts = el(
      "div",
      "facts",
      (scene.lanes.length > 1 || !scene.editable) && lane.title && el("b", "title", lane.title),
      lane.text && el("span", "chip", lane.text.whole),
      lane.score && el("span", `chip score ${lane.score.good ? "good" : "bad"}`, lane.score.text),
      this.rule,
    );
    return el("div", "narration", lines, facts);
  }

  draw() {
    const { lane, player, head } = this;
    const told = lane.tell(player.step);
    if (head) this.lastOfKind[kindOf(head)] = head;
    if (told && head) this.follow();
    setText(this.note, told?.note ?? "");
    for (const entry of this.lines) {
      const { mode = "", sentence = player.labels.loading } = told?.heads[entry.head] ?? {};
      setText(entry.mode, mode);
      setText(entry.sentence, sentence);
      entry.line.title = sentence;
      entry.line.ariaPressed = String(entry.head === head);
      if (entry.head === head && head !== this.listed) reveal(entry.line);
    }
    this.listed = head;
    if (this.rule) this.rule.title = fill(player.labels.makeRuleHint, { head });
    for (const card of this.cards) card.draw();
  }

  /** Bring the head into view when it moves, but leave a view that was panned by hand. */
  follow() {
    const { lane, player } = this;
    const place = this.focusPlace();
    const definite =
      player.row != null ||
      lane.at(`${this.head}.weighting`, player.step)[lane.rowAt(place)] >= lane.touched;
    if (!definite) return;
    if (place !== this.followed) this.places.reveal(place);
    this.followed = place;
  }
}

/** Scroll a line into its list, and leave the page where it is. */
function reveal(line) {
  const list = line.parentElement;
  const top = line.offsetTop - list.offsetTop;
  list.scrollTop = clamp(list.scrollTop, top + line.offsetHeight - list.clientHeight, top);
}

/** Which views share which card. Those that the trace has no arrays for are left out. */
function arrange(lane, narrow) {
  const heads = lane.heads.length > 0;
  const state = [
    lane.has("memory") && memoryView,
    lane.has("controller.hidden") && controllerView,
    lane.sorting && sortingView,
  ].filter(Boolean);
  const addressing = heads ? [addressingView] : [];
  const both = lane.headsOf("read").length && lane.headsOf("write").length;
  const notes = heads ? [algorithmView, both && originsView, historyView].filter(Boolean) : [];
  if (narrow || !state.length)
    return { time: [timelineView], state: [...addressing, ...state], notes };
  return { time: [timelineView], state, notes, head: addressing };
}
