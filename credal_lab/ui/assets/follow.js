// Keeps the page's main chart in step with a slider or a case while it is dragged. server/frames.py answers.

const FIGURES_MS = 1000;
// A busy server is asked less and less often, since each refusal costs it time too.
const PAUSES_MS = [80, 240, 500];
const REST_MS = 300;
const GRAB_PIXELS = 14;
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Follower {
  constructor(chart) {
    this.chart = chart;
    this.borrowed = new Map();
    this.listening = new AbortController();
    const options = { capture: true, signal: this.listening.signal };
    addEventListener("pointerdown", (event) => this.grab(event), options);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, (event) => this.release(event), options);
    addEventListener("pointermove", (event) => this.move(event), options);
    // Plotly would start to zoom, and a phone to scroll.
    for (const start of ["mousedown", "touchstart"]) {
      addEventListener(start, (event) => {
        if (!this.drag?.panel) return;
        event.stopPropagation();
        event.preventDefault();
      }, { ...options, passive: false });
    }
    addEventListener("credal-run", () => this.drag || this.restore(), options);
  }

  async ask(request) {
    const body = JSON.stringify({ step: this.chart.data.follow.step, ...request });
    try {
      return JSON.parse(this.chart.inTheme(await (await fetch(this.chart.data.follow.path, { method: "POST", body })).text()));
    } catch {
      return {};
    }
  }

  grab(event) {
    const follow = this.chart.data?.follow;
    if (!follow || !this.chart.plot._fullLayout || event.button) return;
    const thumb = event.target.closest?.("[data-testid=stSlider]")?.querySelector("[role=slider], input[type=range]");
    const slider = thumb && follow.sliders[thumb.getAttribute("aria-label")];
    if (slider && !this.chart.figure.frames) this.followSlider(thumb, slider);
    else if (this.chart.plot.contains(event.target) && this.panelOfCase(event)) this.followCase(event);
  }

  // One request at a time, always for the latest position, so that none is stale.
  async follow(drag, position, fetchFor, show, whenStill = async () => {}) {
    this.drag = drag;
    for (let shown = position(), refusals = 0; this.drag === drag; ) {
      const now = position();
      if (now === shown) {
        await whenStill(now);
        await new Promise(requestAnimationFrame);
        continue;
      }
      const answer = await fetchFor(now);
      refusals = answer.busy ? refusals + 1 : 0;
      if (answer.busy) await wait(PAUSES_MS[refusals - 1] ?? PAUSES_MS.at(-1));
      else if (!Object.keys(answer).length) return; // Too slow: the picture waits for the release.
      else if (this.drag === drag) {
        shown = now;
        // The next request goes out before this answer is painted.
        setTimeout(() => this.drag === drag && show(answer));
      }
    }
  }

  followSlider(thumb, { key, options }) {
    const value = () => {
      const at = Number(thumb.getAttribute("aria-valuenow") ?? thumb.value);
      return options ? options[at] : at;
    };
    const drag = { value, start: value(), figuresFor: value(), figuresAt: performance.now(), movedAt: 0 };
    const seen = new Map();
    const figures = async (now) => {
      drag.figuresAt = performance.now();
      const answer = await this.ask({ key, value: now, figures: true });
      if (!answer.busy) drag.figuresFor = now;
      if (answer.figures && this.drag === drag) this.say(".trust", answer.figures);
    };
    const fetchFor = async (now) => {
      const answer = seen.get(now) ?? await this.ask({ key, value: now });
      if (answer.figure) seen.set(now, answer);
      drag.movedAt = performance.now();
      if (drag.movedAt - drag.figuresAt > FIGURES_MS) drag.due = true;
      return answer;
    };
    const next = async (now) => {
      if (drag.due) {
        drag.due = false;
        await figures(now);
        drag.figuresAt = performance.now();
      }
      return fetchFor(value());
    };
    this.follow(drag, value, next, (answer) => {
      document.body.toggleAttribute("data-following", true);
      this.say(".sentence", answer.sentence);
      this.showBars(answer.bars);
      this.chart.preview(answer.figure);
    }, async (now) => {
      if (performance.now() - drag.movedAt < REST_MS) return;
      if (now !== drag.figuresFor) await figures(now);
      else if ("sketch" in this.chart.root.dataset) this.chart.preview(this.chart.draft, true);
    });
  }

  panels() {
    const box = this.chart.plot.getBoundingClientRect();
    return Object.values(this.chart.plot._fullLayout._plots).map(({ xaxis, yaxis }) => ({
      toPixels: (x, y) => [xaxis._offset + xaxis.l2p(x), yaxis._offset + yaxis.l2p(y)],
      toSpot: ({ clientX, clientY }) => [[xaxis, clientX - box.left], [yaxis, clientY - box.top]].map(
        ([axis, at]) => axis.p2l(Math.max(0, Math.min(axis._length, at - axis._offset)))),
      box,
    }));
  }

  panelOfCase({ clientX, clientY }) {
    const spot = this.chart.figure.layout.meta?.case;
    return spot && this.panels().find(({ toPixels, box }) => {
      const [x, y] = toPixels(...spot);
      return Math.hypot(box.left + x - clientX, box.top + y - clientY) < GRAB_PIXELS;
    });
  }

  followCase(event) {
    const drag = { panel: this.panelOfCase(event), spot: null, witnesses: [] };
    this.follow(drag, () => drag.spot, ([x, y]) => this.ask({ x, y }), (answer) => {
      this.say(".case", answer.readout);
      this.showBars(answer.bars);
      drag.witnesses = answer.witnesses;
      this.drawCase(drag);
    });
  }

  move(event) {
    if (this.drag?.panel) {
      this.drag.spot = this.drag.panel.toSpot(event);
      this.drawCase(this.drag);
    } else if (this.chart.data?.follow && this.chart.plot._fullLayout && this.chart.plot.contains(event.target)) {
      this.chart.root.toggleAttribute("data-grab", Boolean(this.panelOfCase(event)));
    }
  }

  drawCase({ spot, witnesses }) {
    this.chart.root.dataset.dragging = "";
    this.chart.root.querySelector("svg.credal-overlay").innerHTML = this.panels().map(({ toPixels }) => {
      const [x, y] = toPixels(...spot);
      const lines = witnesses.map((each) => {
        const [toX, toY] = toPixels(each.x, each.y);
        return `<path d="M${x} ${y}L${toX} ${toY}" stroke="${each.tint}" stroke-width="${0.5 + 4 * each.weight}"/>`;
      });
      return `${lines.join("")}<circle cx="${x}" cy="${y}" r="8.5" fill="none" stroke="currentColor" stroke-width="2.2"/>`;
    }).join("");
  }

  release() {
    const drag = this.drag;
    this.drag = null;
    if (drag?.spot) this.chart.send("click", { x: drag.spot[0], y: drag.spot[1], position: null });
    // Back where it began, the slider makes the page do nothing.
    else if (drag?.value && drag.value() === drag.start) this.restore();
  }

  // views/ring.py has escaped the names. New elements would have the whole page styled again, so old ones are kept.
  showBars(html) {
    const bars = document.querySelector("[data-testid=stMain] .credal-case");
    if (!html || !bars) return;
    const fresh = Object.assign(document.createElement("div"), { innerHTML: html });
    const [parts, wanted] = [bars, fresh].map((each) => each.querySelectorAll("*"));
    if (!this.borrowed.has(bars) || parts.length !== wanted.length) return this.borrow(bars).replaceChildren(...fresh.childNodes);
    wanted.forEach((part, index) => {
      const own = parts[index];
      if (own.style.cssText !== part.style.cssText) own.style.cssText = part.style.cssText;
      if (part.firstChild instanceof Text && own.textContent !== part.textContent) own.firstChild.data = part.textContent;
    });
  }

  say(selector, text) {
    const line = document.querySelector(`[data-testid=stMain] ${selector}`);
    if (line && line.textContent !== text) this.borrow(line).textContent = text;
  }

  borrow(line) {
    if (!this.borrowed.has(line)) this.borrowed.set(line, [...line.childNodes]);
    return line;
  }

  // Streamlit leaves a line alone if its words have not changed, so each gets its own back.
  restore() {
    for (const [line, nodes] of this.borrowed) line.replaceChildren(...nodes);
    this.borrowed.clear();
    delete document.body.dataset.following;
    this.chart.endPreview();
  }

  close() {
    if (this.borrowed.size) delete document.body.dataset.following;
    this.drag = null;
    this.listening.abort();
  }
}
