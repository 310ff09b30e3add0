// One Plotly chart that is updated in place, so that it keeps its zoom and never blanks.

const STEP_MS = 450;
const NOTE_ROOM = 30;
const LOWEST = 360;
// Below this width, a legend at the side would squeeze the picture.
const NARROW = 560;
// The picture is sent first, so the lines above it may not be there yet.
const HEADER_ROOM = 250;
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: "reset" };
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
  const frame = ({ data }) => JSON.stringify(data.filter(({ type }) => type === "heatmap").map(({ z, ...rest }) => [z.shape, rest]));
  const images = plot.querySelectorAll(".hm image");
  const shaded = after.data.filter((trace) => trace.meta === "shading");
  if (!images.length || shaded.length !== images.length || after.frames || frame(before) !== frame(after)) return false;
  shaded.forEach((trace, index) => { images[index].href.baseVal = mapImage(trace).toDataURL(); });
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
    this.reset = root.querySelector("[data-reset]");
    this.reset.onclick = () => { this.resets = (this.resets ?? 0) + 1; this.reset.hidden = true; this.draw(); };
    this.lasso = root.querySelector("[data-lasso]");
    this.lasso.onclick = () => { this.lasso.ariaPressed = String(this.lasso.ariaPressed !== "true"); this.draw(); };
    this.follower = new Follower(this);
    root.onPaper = () => this.onPaper();
    this.resizing = new ResizeObserver(() => this.width && this.width !== root.clientWidth && this.draw());
    this.resizing.observe(root);
  }

  inTheme(figure) {
    const style = getComputedStyle(this.root);
    const [ink, paper] = ["--st-text-color", "--st-background-color"].map((name) => style.getPropertyValue(name).trim());
    const swaps = { [this.data.ink]: ink, [this.data.paper]: paper, ...(style.colorScheme === "dark" && this.data.inTheDark) };
    return figure.replace(/"(#[0-9A-F]{6})"/g, (whole, colour) => `"${swaps[colour] ?? colour}"`);
  }

  async update(data, send) {
    const wasLarge = this.data?.large;
    Object.assign(this, { data, send });
    const themed = this.inTheme(data.figure);
    const unchanged = themed === this.themed && data.large === wasLarge;
    this.themed = themed;
    this.plot.setAttribute("aria-label", data.description);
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
    if (before && !document.hidden && swapMaps(this.plot, this.onScreen ?? before, this.figure)) {
      delete this.root.dataset.sketch;
      await painted();
    }
    await this.draw();
  }

  step(figure) {
    return figure.frames?.[this.slider.value] ?? figure;
  }

  // A picture for a slider that is still moving. Once it rests, Plotly renews the legend and the axes too.
  preview(figure, isResting = false) {
    const isSketch = !isResting && canSketch(this.onScreen, figure);
    const overlay = this.root.querySelector("div.credal-overlay");
    // Since the last sketch, the zoom or the size may have changed.
    if (!("sketch" in this.root.dataset)) overlay.replaceChildren();
    if (isSketch) sketch(overlay, this.plot, figure.data);
    else this.drawing = Plotly.react(this.plot, drawable((this.onScreen = figure).data), this.layoutOf(figure), CONFIG);
    this.root.toggleAttribute("data-sketch", isSketch);
    this.draft = figure;
    if (!isResting) this.root.dataset.previews = Number(this.root.dataset.previews ?? 0) + 1;
  }

  endPreview() {
    const isStale = this.draft || "dragging" in this.root.dataset;
    if (isStale && !("busy" in this.root.dataset)) this.draw();
  }

  layoutOf(step) {
    const layout = structuredClone(step.layout);
    this.width = layout.width = this.root.clientWidth;
    layout.uirevision = `${layout.uirevision ?? this.data.scene}/${this.resets}`;
    layout.clickanywhere = this.data.clickable;
    if (this.data.lasso === "first") layout.dragmode = "lasso";
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    if (innerWidth <= PHONE) stack(layout, step.data);
    else if (this.data.large || this.data.fills) this.fillWindow(layout, step);
    if (innerWidth > PHONE && this.width < NARROW && layout.showlegend && !layout.legend.orientation) legendBelow(layout, step.data);
    if (this.lasso.ariaPressed === "true" && !this.lasso.hidden) layout.dragmode = "lasso";
    return layout;
  }

  fillWindow(layout, step) {
    // Measured once a size of window: lines above it come and go, and the picture must not jump with them.
    if (this.window !== `${innerWidth} ${innerHeight} ${this.data.large}`) {
      this.window = `${innerWidth} ${innerHeight} ${this.data.large}`;
      this.top = this.plot.getBoundingClientRect().top + document.querySelector("[data-testid=stMain]").scrollTop;
      if (this.data.fills) this.top = Math.max(this.top, HEADER_ROOM);
    }
    const free = innerHeight - this.top - (step.name ? 60 : 16) - NOTE_ROOM;
    if (!this.data.large) {
      // A figure that is low by design has a table under it, or a single line of bars.
      if (layout.height >= 420) layout.height = Math.max(free, layout.grid.rows > 1 ? layout.height : LOWEST);
      return;
    }
    layout.font.size = this.width > 800 ? 18 : 15;
    // A picture further down the page is scrolled to, and may then fill the window.
    layout.height = free > 250 ? free : Math.min(Math.max(1.25, innerHeight / 620) * layout.height, innerHeight - 80);
    layout.margin = { ...layout.margin, l: layout.margin.l + 16, t: 38, b: layout.margin.b + 16 };
  }

  async draw() {
    if (charts.get(this.root) !== this) return;
    if (!window.Plotly || !this.root.clientWidth) return;
    const figure = this.figure;
    const step = this.step(figure);
    const hasRows = step.data.some((trace) => trace.meta === "rows" && trace.customdata);
    this.lasso.hidden = this.data.lasso !== "offered" || !hasRows || Boolean(figure.frames);
    const layout = this.layoutOf(step);
    Object.assign(this, { draft: null, onScreen: step });
    this.label.textContent = step.name ?? "";
    this.slider.setAttribute("aria-valuetext", step.name ?? "");
    this.plot.style.minHeight = `${layout.height}px`;
    const fresh = !this.plot.on;
    await (this.drawing = Plotly.react(this.plot, drawable(step.data), layout, CONFIG));
    delete this.root.dataset.sketch;
    if (!this.follower.drag) delete this.root.dataset.dragging;
    if (fresh) {
      this.plot.on("plotly_click", (event) => this.clicked(event));
      this.plot.on("plotly_relayout", (change) => { this.reset.hidden &&= !Object.keys(change).some((key) => key.includes("range[")); });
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

  // The page finds and marks the rows itself, as some may not be drawn, so Plotly's own outline and dimming are undone.
  enclosed(event) {
    if (!event?.lassoPoints) return;
    const [across, up] = Object.keys(event.lassoPoints).sort();
    const { [across]: xs, [up]: ys } = event.lassoPoints;
    const hasRows = this.onScreen.data.some((trace) => trace.meta === "rows" && trace.xaxis === across);
    setTimeout(() => Plotly.update(this.plot, { selectedpoints: null }, { selections: [] }));
    if (hasRows) this.send("lasso", xs.map((x, i) => [x, ys[i]]));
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
  onPaper() {
    const { data, layout } = this.step(JSON.parse(this.data.figure));
    for (const key of Object.keys(layout).filter((name) => /^[xy]axis/.test(name))) {
      if (this.plot.layout[key].range) layout[key].range = this.plot.layout[key].range;
    }
    delete layout.meta;
    const paper = { ...layout, paper_bgcolor: "white", font: { ...layout.font, family: "Arial, sans-serif" } };
    return { data: drawable(data), layout: paper };
  }

  download(format) {
    const figure = this.onPaper();
    const size = { width: 1000, height: Math.round(figure.layout.height * 1.25), scale: format === "png" ? 3 : 1 };
    Plotly.downloadImage(figure, { format, filename: "figure", ...size });
  }

  async close() {
    this.pause();
    this.resizing.disconnect();
    this.follower.close();
    charts.delete(this.root);
    // Plotly fails if a plot is purged while it draws.
    await this.drawing;
    if (!charts.has(this.root)) window.Plotly?.purge(this.plot);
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
