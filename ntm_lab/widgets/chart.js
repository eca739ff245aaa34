function library(src) {
  window.ntmLabPlotly ??= window.Plotly ?? new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return window.ntmLabPlotly;
}

function draw(plot) {
  const { figure, config } = plot.wanted;
  if (!plot.clientWidth || !window.Plotly) return;
  if (!figure) return window.Plotly.purge(plot);
  const { data, layout } = JSON.parse(figure);
  Object.assign(layout, { width: plot.clientWidth, height: plot.clientHeight });
  const style = getComputedStyle(plot);
  layout.font = { ...layout.font, color: style.color };
  // Opaque, or a figure saved from the dark theme would be pale text on white paper.
  layout.paper_bgcolor = style.getPropertyValue("--st-background-color");
  window.Plotly.react(plot, data, layout, { showSendToCloud: false, ...config });
}

function create(parent) {
  const plot = parent.appendChild(document.createElement("div"));
  plot.className = "ntm-chart";
  // The colour changes with the theme, and the transition tells when.
  plot.style.cssText = "width: 100%; color: var(--st-text-color); transition: color 1ms";
  plot.ontransitionend = (event) => event.target === plot && draw(plot);
  new ResizeObserver((_, observer) => {
    if (plot.isConnected) return draw(plot);
    observer.disconnect();
    window.Plotly?.purge(plot);
  }).observe(plot);
  return plot;
}

export default function ({ parentElement, data }) {
  const plot = parentElement.querySelector(".ntm-chart") ?? create(parentElement);
  if (JSON.stringify(data) === JSON.stringify(plot.wanted)) return;
  plot.wanted = data;
  plot.dataset.note = data.note ?? "";
  plot.style.height = `calc(${data.height} * var(--tall))`;
  Promise.resolve(library(data.library)).then(() => draw(plot));
}
