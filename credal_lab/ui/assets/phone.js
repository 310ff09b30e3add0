// Shared by the app's charts and its reports.

const PHONE = 640;
let hasWebGL;

// Virtual desktops lack WebGL. There a large cloud is drawn as a small one is, only more slowly.
function drawable(traces) {
  const needsIt = ({ type }) => type === "scattergl";
  if (!traces.some(needsIt) || (hasWebGL ??= Boolean(document.createElement("canvas").getContext("webgl")))) return traces;
  return traces.map((trace) => (needsIt(trace) ? { ...trace, type: "scatter" } : trace));
}

// On a phone the panels stack, and the legend moves below them.
function stack(layout, traces) {
  const { rows, columns } = layout.grid;
  const panels = Object.keys(layout).filter((key) => key.startsWith("xaxis")).length;
  if (columns > 1) {
    layout.grid = { ...layout.grid, rows: panels, columns: 1, ygap: 0.3 };
    layout.height = panels * Math.min(280, Math.max(200, layout.height / rows));
    for (const key of Object.keys(layout).filter((name) => /^[xy]axis/.test(name))) {
      layout[key] = { ...layout[key], domain: undefined, showticklabels: true };
    }
    // Panels that share an axis name it once, beneath the last.
    if (layout.xaxis2.matches) {
      const axes = Object.keys(layout).filter((key) => key.startsWith("xaxis")).map((key) => layout[key]);
      const title = axes.find((axis) => axis.title)?.title;
      for (const axis of axes) axis.title = axis === axes.at(-1) ? title : null;
    }
  }
  for (const note of layout.annotations.filter(({ yanchor }) => yanchor === "bottom")) {
    Object.assign(note, { xref: "paper", x: 1, xanchor: "right" });
  }
  for (const trace of traces) for (const part of [trace, trace.marker]) if (part?.showscale) part.showscale = false;
  legendBelow(layout, traces);
  layout.dragmode = false; // A swipe scrolls the page.
}

function legendBelow(layout, traces) {
  const room = 22 * Math.ceil(traces.filter((trace) => trace.showlegend).length / 2);
  layout.legend = { ...layout.legend, orientation: "h", x: 0, xanchor: "left", y: 0, yref: "paper", yanchor: "top" };
  layout.legend.y = -50 / Math.max(layout.height - 72, 100);
  layout.margin = { ...layout.margin, b: 54 + room };
  layout.height += room;
}
