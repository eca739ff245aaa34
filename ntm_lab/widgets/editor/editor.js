// The browser owns the text while someone types. Each edit goes to Python with a token, and
// Python's text is taken only once the last token has come back, so no keystroke is overwritten.

const LINE = 19; // pixels, as in editor.css
const PAUSE = 150; // milliseconds without a keystroke before the text is sent
const RESEND = 3000; // milliseconds after which an unanswered edit counts as lost
const INDENT = "    ";
const KEYWORDS =
  "use when foreach assert check in first notany forall require constraint is and or not";
const WORD = String.raw`[\p{L}\p{N}_]`;
const TOKENS = new RegExp(
  [
    String.raw`(?<comment>#.*)`,
    String.raw`(?<string>"[^"]*"?|'[^']*'?)`,
    String.raw`(?<keyword>(?:${KEYWORDS.replaceAll(" ", "|")})(?!${WORD})|:-)`,
    String.raw`(?<variable>[$A-Z]${WORD}*)`,
    String.raw`(?<number>-?\d+(?:\.\d+)?)`,
    String.raw`(?<predicate>${WORD}{1,80}(?=[(（]))`,
    String.raw`(?<plain>${WORD}+)`,
  ].join("|"),
  "gu",
);

function colouredLine(line) {
  const parts = document.createDocumentFragment();
  let done = 0;
  for (const match of line.slice(0, 2000).matchAll(TOKENS)) {
    const span = document.createElement("span");
    span.className = Object.keys(match.groups).find((kind) => match.groups[kind] !== undefined);
    span.textContent = match[0];
    parts.append(line.slice(done, match.index), span);
    done = match.index + match[0].length;
  }
  parts.append(line.slice(done), "\n");
  return parts;
}

class Editor {
  constructor(root, data) {
    this.find = (selector) => root.querySelector(selector);
    this.area = this.find("textarea");
    this.area.value = data.text;
    this.known = [data.text]; // the texts that Python may hold
    this.stash = `ntm-lab.editor.${data.key}`;
    this.timer = this.waiting = null;

    this.area.addEventListener("input", (event) => this.edited(event.isComposing));
    this.area.addEventListener("compositionend", () => this.edited(false));
    this.area.addEventListener("blur", () => this.timer && this.send());
    this.area.addEventListener("scroll", () => this.draw());
    this.area.addEventListener("keydown", (event) => this.pressed(event));
    this.find(".message").addEventListener("click", () => this.goTo(this.mark.line ?? 1));
    new ResizeObserver(() => this.draw()).observe(this.area);

    // What was typed just before a reload or a change of page may never have reached Python.
    const unsaved = JSON.parse(sessionStorage.getItem(this.stash));
    if (unsaved?.known.includes(data.text)) {
      this.area.value = unsaved.text;
      this.edited(false);
    }
  }

  update({ data, setTriggerValue }) {
    this.trigger = setTriggerValue;
    this.mark = data.mark;
    this.find(".editor").style.height = `calc(${data.height} * var(--tall))`;
    this.find(".editor").classList.toggle("wrong", Boolean(data.mark));
    this.find("label").textContent = data.file;
    this.find(".hint").textContent = data.hint;
    this.find(".message").textContent = data.mark?.message ?? "";
    this.find(".message").hidden = !data.mark;

    if (this.waiting?.token === data.token) this.waiting = null;
    if (this.waiting) {
      if (Date.now() - this.waiting.since > RESEND && !this.composing) this.send();
    } else if (!this.timer && !this.composing) {
      this.replace(data.text.replace(/\r\n?/g, "\n"));
      this.known = [data.text];
      sessionStorage.removeItem(this.stash);
    }
    this.draw();
  }

  edited(composing) {
    // An input method's half-made word is drawn, but is not yet worth checking.
    this.composing = composing;
    clearTimeout(this.timer);
    this.timer = composing ? null : setTimeout(() => this.send(), PAUSE);
    this.draw();
    this.keepUnsaved();
  }

  send() {
    clearTimeout(this.timer);
    this.timer = null;
    this.waiting = { token: String(Math.random()), since: Date.now() };
    this.known = [...this.known.slice(-3), this.area.value];
    this.trigger("edit", { text: this.area.value, token: this.waiting.token });
    this.keepUnsaved();
  }

  keepUnsaved() {
    try {
      sessionStorage.setItem(this.stash, JSON.stringify({ text: this.area.value, known: this.known }));
    } catch {
      // The browser's storage is full. The edit still goes to Python.
    }
  }

  // Take a text that Python changed, and show where.
  replace(text) {
    const lines = text.split("\n");
    const before = this.area.value.split("\n");
    if (text === this.area.value) return;
    const { selectionStart, selectionEnd } = this.area;
    this.area.value = text;
    this.area.setSelectionRange(selectionStart, selectionEnd);
    const first = lines.findIndex((line, index) => line && line !== before[index]);
    if (first < 0) return;
    this.reveal(first + 1);
    this.find(".change").style.top = `${first * LINE}px`;
    this.find(".change").animate({ opacity: [0.4, 0] }, 2000);
  }

  pressed(event) {
    event.stopPropagation(); // or the page's own shortcuts would take the letters
    const leaving = this.escaped;
    this.escaped = event.key === "Escape";
    if (event.isComposing || event.keyCode === 229 || event.shiftKey || event.ctrlKey) return;
    const before = this.area.value.slice(0, this.area.selectionStart);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    const selected = this.area.selectionStart !== this.area.selectionEnd;
    if (event.key === "Tab" && !leaving && !selected) this.insert(event, INDENT);
    if (event.key === "Enter") this.insert(event, `\n${line.match(/^[ \t]*/)[0]}`);
  }

  insert(event, text) {
    event.preventDefault();
    document.execCommand("insertText", false, text); // the one way to edit that can be undone
  }

  goTo(line) {
    const end = this.area.value.split("\n", line).join("\n").length;
    this.area.focus();
    this.area.setSelectionRange(end, end);
    this.reveal(line);
  }

  reveal(line) {
    this.area.scrollTop = (line - 0.5) * LINE - this.area.clientHeight / 2;
  }

  // Only the lines in view are drawn, so a long text types as fast as a short one.
  draw() {
    const { scrollTop, scrollLeft, clientHeight, value } = this.area;
    const first = Math.max(0, Math.floor(scrollTop / LINE) - 1);
    const lines = value.split("\n", first + Math.ceil(clientHeight / LINE) + 3).slice(first);
    const top = first * LINE - scrollTop;
    this.find(".colours").replaceChildren(...lines.map(colouredLine));
    this.find(".colours").style.translate = `${-scrollLeft}px ${top}px`;
    this.find(".gutter pre").textContent = lines.map((_, index) => first + index + 1).join("\n");
    this.find(".gutter pre").style.translate = `0 ${top}px`;
    this.find(".bands").style.translate = `0 ${-scrollTop}px`;
    this.find(".mistake").hidden = !this.mark?.line;
    this.find(".mistake").style.top = `${(this.mark?.line - 1) * LINE}px`;
  }
}

export default function (component) {
  const root = component.parentElement.querySelector(".editor");
  root.editor ??= new Editor(component.parentElement, component.data);
  root.editor.update(component);
}
