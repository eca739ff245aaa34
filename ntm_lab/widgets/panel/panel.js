// Draws the tree that Python describes. It changes what is there instead of replacing it, so a
// live table keeps its scroll position, its focus and its open rows.

const SVG = new Set(["svg", "polyline"]);

function create(node) {
  if (typeof node === "string") return document.createTextNode("");
  if (SVG.has(node.tag)) return document.createElementNS("http://www.w3.org/2000/svg", node.tag);
  return document.createElement(node.tag);
}

function patch(target, node) {
  if (typeof node === "string") {
    if (target.data !== node) target.data = node;
    return;
  }
  for (const name of target.getAttributeNames()) {
    if (!(name in node.attributes) && name !== "open") target.removeAttribute(name);
  }
  for (const [name, value] of Object.entries(node.attributes)) target.setAttribute(name, value);
  node.children.forEach((child, index) => {
    const old = target.childNodes[index];
    if (!old) target.append(create(child));
    else if (old.localName !== child.tag) old.replaceWith(create(child));
    patch(target.childNodes[index], child);
  });
  while (target.childNodes.length > node.children.length) target.lastChild.remove();
}

function drawPanel({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".panel");
  patch(root, data);
  root.onclick = (event) => {
    const action = event.target.closest("[data-action]")?.dataset.action;
    if (action === undefined) return;
    event.preventDefault();
    setTriggerValue("action", action);
  };
}
