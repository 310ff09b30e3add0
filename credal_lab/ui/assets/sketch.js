// Paints a plane's maps, outlines and markers straight onto canvases over Plotly's axes.
// Plotly takes a tenth of a second for the same, which is too slow for a picture that follows the hand.

const ARRAYS = { f4: Float32Array, f8: Float64Array, i4: Int32Array };
// Corners, the turn of the first one, and the radius of every second corner.
const SHAPES = {
  circle: [12, 0], square: [4, 45], diamond: [4, 0], "triangle-up": [3, 0], "triangle-down": [3, 180], "triangle-right": [3, 90],
  star: [10, 0, 0.45], hexagram: [12, 0, 0.6], cross: [8, 0, 0.35], x: [8, 45, 0.35], "x-thin": [8, 45, 0],
  pentagon: [5, 0], bowtie: [4, 45], hourglass: [4, 135],
};

function unpacked(values) {
  if (!values?.bdata) return Array.isArray(values) ? values : [];
  const text = atob(values.bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new ARRAYS[values.dtype](bytes.buffer);
}

// A map's colour scale is made of pairs of stops, each pair a band that runs from one colour to another.
function mapImage({ z, zmin, zmax, colorscale }, canvas = document.createElement("canvas")) {
  const values = unpacked(z);
  const [height, width] = z.shape.split(",").map(Number);
  const stops = colorscale.map(([, colour]) => colour.match(/[\d.]+/g).map(Number));
  const bands = stops.length / 2;
  const image = new ImageData(width, height);
  for (let row = 0, at = 0; row < height; row++) {
    const start = (height - 1 - row) * width; // A map's first row is at the bottom.
    for (let cell = start; cell < start + width; cell++) {
      const place = Math.max(0, Math.min(bands - 1e-6, (bands * (values[cell] - zmin)) / (zmax - zmin)));
      const low = stops[2 * Math.floor(place)];
      const high = stops[2 * Math.floor(place) + 1];
      for (let channel = 0; channel < 4; channel++) {
        image.data[at++] = (channel < 3 ? 1 : 255) * (low[channel] + (place % 1) * (high[channel] - low[channel]));
      }
    }
  }
  resized(canvas, width, height).getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// To set a canvas's size, even the same, is to make its layer anew.
function resized(canvas, width, height) {
  return canvas.width === width && canvas.height === height ? canvas : Object.assign(canvas, { width, height });
}

function panelOf(plot, trace) {
  const { xaxis, yaxis } = plot._fullLayout._plots[(trace.xaxis ?? "x") + (trace.yaxis ?? "y")];
  return {
    box: [xaxis._offset, yaxis._offset, xaxis._length, yaxis._length],
    toPixels: (x, y) => [xaxis._offset + xaxis.l2p(x), yaxis._offset + yaxis.l2p(y)],
  };
}

// One pixel a cell. The browser stretches that more cheaply than a pen could.
function sketchMap(canvas, plot, trace) {
  const { width, height } = mapImage(trace, canvas);
  const { box: [x, y, across, down], toPixels } = panelOf(plot, trace);
  const [left, bottom] = toPixels(trace.x0 - trace.dx / 2, trace.y0 - trace.dy / 2);
  const [right, top] = toPixels(trace.x0 + trace.dx * (width - 0.5), trace.y0 + trace.dy * (height - 0.5));
  canvas.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px;
    clip-path: xywh(${x - left}px ${y - top}px ${across}px ${down}px)`;
}

function sketchLine(pen, { line, fillcolor }, spots) {
  pen.beginPath();
  spots.forEach((spot, i) => spot && (spots[i - 1] ? pen.lineTo(...spot) : pen.moveTo(...spot)));
  Object.assign(pen, { fillStyle: fillcolor ?? "transparent", strokeStyle: line.color, lineWidth: line.width });
  pen.setLineDash(line.dash && line.dash !== "solid" ? [8, 8] : []);
  pen.fill();
  pen.stroke();
}

function cornersOf(symbol) {
  const [count, turn, dent = 1] = SHAPES[symbol.replace("-open", "")] ?? SHAPES.circle;
  const corners = Array.from({ length: count }, (_, k) => {
    const angle = (Math.PI * (turn + (360 * k) / count)) / 180;
    const radius = (count === 12 && dent === 1 ? 0.5 : 0.68) * (k % 2 ? dent : 1);
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
  return ["bowtie", "hourglass"].includes(symbol) ? [0, 1, 3, 2].map((k) => corners[k]) : corners;
}

function sketchMarkers(pen, { marker, mode, text, textfont }, spots) {
  const { color, colorscale, cmin, cmax, size = 6, symbol = "circle", line = {}, opacity = 1 } = marker;
  const [tints, sizes, symbols] = [color, size, symbol].map(unpacked);
  const shapes = {};
  spots.forEach((spot, i) => {
    if (!spot) return;
    const [tint, width, shape] = [tints[i] ?? color, sizes[i] ?? size, symbols[i] ?? symbol];
    const isOpen = shape.endsWith("-open");
    const fill = (fillStyle, globalAlpha) => Object.assign(pen, { fillStyle, globalAlpha }).fill();
    Object.assign(pen, { strokeStyle: isOpen ? tint : line.color, lineWidth: line.width, globalAlpha: opacity });
    pen.beginPath();
    for (const [across, down] of (shapes[shape] ??= cornersOf(shape))) pen.lineTo(spot[0] + width * across, spot[1] + width * down);
    pen.closePath();
    if (colorscale) {
      fill(colorscale[0][1], 1);
      fill(colorscale[1][1], (tint - cmin) / (cmax - cmin));
    } else if (!isOpen) fill(tint, opacity);
    if (line.width) pen.stroke();
    if (mode === "markers") return;
    Object.assign(pen, { globalAlpha: 1, fillStyle: textfont.color, font: `${textfont.size}px sans-serif`, textAlign: "center" });
    pen.fillText(text[i].replace(/<.*?>/g, ""), spot[0], spot[1] - 0.625 * width - 4);
  });
}

// Whether `figure` has the panels and axes of the plane on screen, and nothing that a sketch cannot show.
function canSketch(onScreen, figure) {
  const titles = ({ layout }) => JSON.stringify([
    layout.grid, layout.annotations.filter(({ yanchor }) => yanchor === "bottom"),
    Object.keys(layout).filter((key) => /^[xy]axis/.test(key)).map((key) => layout[key].title),
  ]);
  const isPlain = ({ type, mode, z, marker }) => (
    type === "heatmap" ? z.bdata : type.startsWith("scatter") && (!mode.includes("text") || marker?.opacity === 0));
  return figure.layout.uirevision && titles(onScreen) === titles(figure) && figure.data.every(isPlain);
}

function sketchShapes(canvas, plot, traces) {
  const { width, height } = plot._fullLayout;
  const pen = resized(canvas, Math.floor(width * devicePixelRatio), Math.floor(height * devicePixelRatio)).getContext("2d");
  canvas.style.cssText = "width: 100%; height: 100%";
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  for (const trace of traces) {
    const { box, toPixels } = panelOf(plot, trace);
    pen.save();
    pen.beginPath();
    pen.rect(...box);
    pen.clip();
    const ys = unpacked(trace.y);
    const spots = Array.from(unpacked(trace.x), (x, i) => x !== null && toPixels(x, ys[i]));
    (trace.mode === "lines" ? sketchLine : sketchMarkers)(pen, trace, spots);
    pen.restore();
  }
}

// Each map, the rows and the rest have a canvas each, so that what stays the same is not painted again.
function sketch(overlay, plot, traces) {
  const maps = traces.filter(({ type }) => type === "heatmap");
  const rows = traces.filter(({ customdata }) => customdata);
  const rest = traces.filter((trace) => !maps.includes(trace) && !rows.includes(trace));
  const layers = [...maps, ...[rows, rest].filter(({ length }) => length)];
  if (overlay.children.length !== layers.length) overlay.innerHTML = "<canvas></canvas>".repeat(layers.length);
  layers.forEach((layer, index) => {
    const canvas = overlay.children[index];
    const content = JSON.stringify(layer);
    if (canvas.content !== content) (Array.isArray(layer) ? sketchShapes : sketchMap)(canvas, plot, layer);
    canvas.content = content;
  });
}
