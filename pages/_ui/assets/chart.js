// One Plotly chart that is updated in place, so that it keeps its zoom and never blanks.

const STEP_MS = 450;
const NOTE_ROOM = 30;
const charts = new WeakMap();

function loadPlotly(path) {
  window.credalPlotly ??= new Promise((resolve, reject) => {
    document.head.append(Object.assign(document.createElement("script"), { src: path, onload: resolve, onerror: reject }));
  });
  return window.credalPlotly;
}

// Plotly takes a tenth of a second to lay a figure out again. When the maps are the same ones with new
// values, their pixels are swapped first, so that the picture follows a slider a frame later.
function swapMaps(plot, before, after) {
  const maps = (figure) => figure.data.filter((trace) => trace.type === "heatmap");
  const frame = (figure) => JSON.stringify(maps(figure).map(({ z, ...rest }) => [z.shape, rest]));
  const images = plot.querySelectorAll(".hm image");
  const shaded = maps(after).filter((trace) => trace.meta === "shading");
  if (!images.length || shaded.length !== images.length || after.frames || frame(before) !== frame(after)) return false;
  shaded.forEach(({ z, colorscale }, index) => {
    const text = atob(z.bdata);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const values = new Float32Array(bytes.buffer);
    const [height, width] = z.shape.split(",").map(Number);
    const [red, green, blue, opacity] = colorscale[1][1].match(/[\d.]+/g).map(Number);
    const pixels = new ImageData(width, height);
    new Uint32Array(pixels.data.buffer).fill(red | (green << 8) | (blue << 16));
    for (let row = 0, pixel = 0; row < height; row++) {
      const start = (height - 1 - row) * width; // A map's first row is at the bottom.
      for (let cell = start; cell < start + width; cell++) pixels.data[4 * pixel++ + 3] = 255 * opacity * values[cell];
    }
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    images[index].href.baseVal = canvas.toDataURL();
  });
  return true;
}

const painted = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(resolve))));

class Chart {
  constructor(root) {
    this.root = root;
    this.plot = root.querySelector(".credal-plot");
    this.player = root.querySelector(".credal-player");
    [this.button, this.slider, this.label] = this.player.children;
    this.slider.oninput = () => { this.pause(); this.draw(); };
    this.button.onclick = () => (this.timer ? this.pause() : this.play());
    for (const button of root.querySelectorAll("[data-format]")) button.onclick = () => this.download(button.dataset.format);
    root.querySelector("[data-reset]").onclick = () => { this.resets = (this.resets ?? 0) + 1; this.draw(); };
    this.resizing = new ResizeObserver(() => this.width && this.width !== root.clientWidth && this.draw());
    this.resizing.observe(root);
  }

  async update(data, send) {
    const style = getComputedStyle(this.root);
    const [ink, paper] = ["--st-text-color", "--st-background-color"].map((name) => style.getPropertyValue(name).trim());
    const themed = data.figure.replaceAll(`"${data.ink}"`, `"${ink}"`).replaceAll(`"${data.paper}"`, `"${paper}"`);
    const unchanged = themed === this.themed && data.large === this.data?.large;
    Object.assign(this, { data, send, themed });
    this.plot.setAttribute("aria-label", data.description);
    for (const button of this.root.querySelectorAll("[data-format]")) button.hidden = data.downloads === "none";
    if (unchanged) return;
    this.root.dataset.busy = "";

    const before = this.figure;
    this.figure = JSON.parse(themed);
    const names = this.figure.frames?.map((frame) => frame.name).join();
    this.player.hidden = !names;
    if (names !== this.names) {
      this.pause();
      this.slider.max = (this.figure.frames?.length ?? 1) - 1;
      this.slider.value = this.figure.layout.meta?.start ?? 0;
    }
    this.names = names;
    this.plot.style.minHeight ||= `${this.figure.layout.height}px`;
    try {
      await loadPlotly(data.plotly);
    } catch {
      this.plot.removeAttribute("role");
      this.plot.textContent = `The picture cannot be drawn: ${new URL(data.plotly, location.href)} did not load. `
        + "Reload the page. If that fails, ask the host to let that address through their proxy.";
      delete this.root.dataset.busy;
      return;
    }
    if (before && !document.hidden && swapMaps(this.plot, before, this.figure)) await painted();
    await this.draw();
  }

  step(figure) {
    return figure.frames?.[this.slider.value] ?? figure;
  }

  async draw() {
    if (!window.Plotly || !this.root.clientWidth) return;
    const figure = this.figure;
    const step = this.step(figure);
    const layout = structuredClone(step.layout);
    this.width = layout.width = this.root.clientWidth;
    layout.uirevision = `${layout.uirevision ?? this.data.scene}/${this.resets}`;
    layout.clickanywhere = this.data.clickable;
    if (this.data.lasso) layout.dragmode = "lasso";
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    if (innerWidth <= PHONE) stack(layout, step.data);
    else if (this.data.large) {
      const top = this.plot.getBoundingClientRect().top + document.querySelector("[data-testid=stMain]").scrollTop;
      const free = innerHeight - top - (step.name ? 60 : 16) - NOTE_ROOM;
      layout.font.size = this.width > 800 ? 18 : 15;
      // A picture further down the page is scrolled to, and may then fill the window.
      layout.height = free > 250 ? free : Math.min(1.25 * layout.height, innerHeight - 80);
      layout.margin = { ...layout.margin, l: layout.margin.l + 16, t: 38, b: layout.margin.b + 16 };
    }
    this.label.textContent = step.name ?? "";
    this.slider.setAttribute("aria-valuetext", step.name ?? "");
    this.plot.style.minHeight = `${layout.height}px`;
    const fresh = !this.plot.on;
    await Plotly.react(this.plot, step.data, layout, { displayModeBar: false, showTips: false, doubleClick: "reset" });
    if (fresh) {
      this.plot.on("plotly_click", (event) => this.clicked(event));
      this.plot.on("plotly_selected", (event) => this.enclosed(event));
    }
    requestAnimationFrame(() => {
      this.root.dataset.drawn = Number(this.root.dataset.drawn ?? 0) + 1;
      if (figure === this.figure) delete this.root.dataset.busy;
    });
  }

  clicked({ points, xvals, yvals }) {
    if (!this.data.clickable) return;
    const row = points?.find((point) => point.data.meta === "rows" && point.customdata !== undefined);
    // Hovering gives the value at the centre of a map's cell, so a click must take that same spot.
    const cell = points?.find((point) => point.data.type === "heatmap");
    const x = cell?.x ?? xvals?.[0] ?? points?.[0]?.x;
    const y = cell?.y ?? yvals?.[0] ?? points?.[0]?.y;
    if (Number.isFinite(x) && Number.isFinite(y)) this.send("click", { x, y, position: row?.customdata ?? null });
  }

  // The page marks the chosen rows itself, so Plotly's own outline and dimming are undone.
  enclosed(event) {
    if (!event?.lassoPoints) return;
    const rows = event.points.filter((point) => point.data.meta === "rows" && point.customdata !== undefined);
    setTimeout(() => Plotly.update(this.plot, { selectedpoints: null }, { selections: [] }));
    if (rows.length) this.send("lasso", [...new Set(rows.map((point) => point.customdata))]);
  }

  play() {
    if (this.slider.value === this.slider.max) this.slider.value = 0;
    this.button.textContent = "Pause";
    this.draw();
    this.timer = setInterval(() => {
      this.slider.stepUp();
      this.draw();
      if (this.slider.value === this.slider.max) this.pause();
    }, STEP_MS);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.button.textContent = "Play";
  }

  // Always dark on white, whatever the theme, at the zoom on screen.
  download(format) {
    const { data: traces, layout } = this.step(JSON.parse(this.data.figure));
    const data = traces.filter((trace) => this.data.downloads === "whole" || trace.meta !== "rows");
    for (const key of Object.keys(layout).filter((name) => /^[xy]axis/.test(name))) {
      if (this.plot.layout[key].range) layout[key].range = this.plot.layout[key].range;
    }
    const paper = { ...layout, paper_bgcolor: "white", font: { ...layout.font, family: "Arial, sans-serif" } };
    const size = { width: 1000, height: Math.round(layout.height * 1.25), scale: format === "png" ? 3 : 1 };
    Plotly.downloadImage({ data, layout: paper }, { format, filename: "figure", ...size });
  }

  close() {
    this.pause();
    this.resizing.disconnect();
    window.Plotly?.purge(this.plot);
    charts.delete(this.root);
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".credal-chart");
  if (!charts.has(root)) charts.set(root, new Chart(root));
  const chart = charts.get(root);
  const [settings, figure] = new TextDecoder().decode(data).split("\n");
  chart.update({ ...JSON.parse(settings), figure }, setTriggerValue);
  return () => chart.close();
}
