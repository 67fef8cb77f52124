// Draws each ".timeline" of the page from its data, which timeline_view.cpp writes.
// Times are in nanoseconds, and lengths in CSS pixels.
"use strict";

const LABEL_WIDTH = 170;
const AXIS_HEIGHT = 22;
const ROW_HEIGHT = 19;
const MOST_HEIGHT = 640;
const MOST_ARROWS = 150; // More than this in view would hide the spans.
const NARROWEST_VIEW = 10;

// `step` is the least difference that has to show.
function formatTime(time, step = time / 1000) {
  if (time === 0) return "0";
  const [size, unit] =
    [[1e9, "s"], [1e6, "ms"], [1e3, "us"]].find(([size]) => time >= size) ?? [1, "ns"];
  const digits = Math.min(9, Math.max(0, Math.ceil(Math.log10(size / step))));
  return `${Number((time / size).toFixed(digits))} ${unit}`;
}

// A heading for the network and for each rank, and under it a row for each dimension or track.
function layOutRows(data) {
  const rows = [];
  if (data.loads.length > 0) rows.push({ heading: "Network load" });
  for (const [label, load] of data.loads) rows.push({ label, load });
  for (const rank of data.ranks) {
    rows.push({ heading: rank.heading });
    rank.firstRow = rows.length;
    for (const [label, packed] of rank.tracks) {
      let end = 0;
      const spans = packed.map(([gap, length, name, kind, critical]) => {
        const start = end + gap;
        end = start + length;
        return { start, end, name: data.names[name], kind: data.kinds[kind], critical };
      });
      rows.push({ label, spans });
    }
  }
  return rows;
}

class Timeline {
  constructor(root) {
    this.data = JSON.parse(root.dataset.timeline);
    this.whole = Math.max(this.data.end, NARROWEST_VIEW);
    this.rows = layOutRows(this.data);
    this.scroller = root.querySelector(".rows");
    this.canvas = root.querySelector("canvas");
    this.pen = this.canvas.getContext("2d");
    this.range = root.querySelector("output");
    this.tip = root.querySelector(".tip");
    this.criticalOnly = root.querySelector("input");

    // The canvas stays put and draws the rows in view, so that there may be any number of them.
    const height = AXIS_HEIGHT + this.rows.length * ROW_HEIGHT;
    this.height = Math.min(height, MOST_HEIGHT);
    this.canvas.style.height = `${this.height}px`;
    this.canvas.parentElement.style.height = `${height}px`;
    this.listen(root);
    this.show(0, this.whole);
  }

  listen(root) {
    const { canvas } = this;
    const actions = {
      "+": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      "0": () => this.show(0, this.whole),
      ArrowLeft: () => this.show(this.from - this.length / 5, this.length),
      ArrowRight: () => this.show(this.from + this.length / 5, this.length),
    };
    for (const button of root.querySelectorAll("button")) button.onclick = actions[button.value];
    canvas.onkeydown = (event) => actions[event.key]?.();
    canvas.ondblclick = (event) => this.zoom(0.25, this.timeAt(event.offsetX));
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // The wheel alone scrolls, as everywhere.
      event.preventDefault();
      const turn = Math.max(-50, Math.min(50, event.deltaY));
      this.zoom(Math.exp(turn / 100), this.timeAt(event.offsetX));
    };
    canvas.onpointerdown = (event) => (this.held = this.timeAt(event.offsetX));
    canvas.onpointerup = canvas.onpointerleave = () => {
      this.held = undefined;
      this.tip.hidden = true;
    };
    canvas.onpointermove = (event) => {
      if (this.held === undefined) this.describe(event);
      else this.show(this.from + this.held - this.timeAt(event.offsetX), this.length);
    };
    const redraw = () => this.draw();
    this.scroller.onscroll = this.criticalOnly.onchange = redraw;
    addEventListener("resize", redraw);
    matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", redraw);
  }

  get plotWidth() { return Math.max(1, this.width - LABEL_WIDTH); }
  xOf(time) { return LABEL_WIDTH + ((time - this.from) / this.length) * this.plotWidth; }
  timeAt(x) { return this.from + ((x - LABEL_WIDTH) / this.plotWidth) * this.length; }
  yOf(row) { return AXIS_HEIGHT + row * ROW_HEIGHT - this.scroller.scrollTop; }
  rowAt(y) { return Math.floor((y - this.yOf(0)) / ROW_HEIGHT); }

  zoom(factor, fixed = this.from + this.length / 2) {
    const length = Math.min(this.whole, Math.max(NARROWEST_VIEW, this.length * factor));
    this.show(fixed - ((fixed - this.from) * length) / this.length, length);
  }

  show(from, length) {
    this.from = Math.max(0, Math.min(from, this.whole - length));
    this.length = length;
    const ends = [this.from, this.from + length];
    this.range.value = ends.map((time) => formatTime(time, length / 1000)).join(" to ");
    this.draw();
  }

  describe(event) {
    const inPlot = event.offsetX >= LABEL_WIDTH && event.offsetY >= AXIS_HEIGHT;
    const row = inPlot ? this.rows[this.rowAt(event.offsetY)] : undefined;
    const time = this.timeAt(event.offsetX);
    const within = (slack) =>
      row?.spans?.find(({ start, end }) => start - slack <= time && time <= end + slack);
    const span = within(0) ?? within((2 * this.length) / this.plotWidth);
    const load = row?.load?.[Math.floor((time / this.whole) * row.load.length)];
    let text = "";
    if (load !== undefined) text = `${row.label}: ${load}% in use`;
    if (span) {
      text = `${span.name}\n${span.kind[0]}, ${formatTime(span.end - span.start)}` +
        ` from ${formatTime(span.start)}${span.critical ? "\nOn the critical path" : ""}`;
    }
    this.tip.textContent = text;
    this.tip.hidden = text === "";
    this.tip.style.left = `${Math.min(event.clientX + 12, innerWidth - this.tip.offsetWidth - 20)}px`;
    this.tip.style.top = `${event.clientY + 14}px`;
  }

  draw() {
    const { canvas, pen } = this;
    const style = getComputedStyle(canvas);
    const colours = {};
    this.colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
    this.width = canvas.clientWidth;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";

    const first = this.rowAt(AXIS_HEIGHT);
    this.rows.slice(first, this.rowAt(this.height) + 1).forEach((row, index) => {
      const y = this.yOf(first + index);
      if (row.heading) {
        this.fill("well", 0, this.width, y + 1, ROW_HEIGHT - 2);
        this.write("ink", row.heading, 6, this.width, y);
        return;
      }
      this.write("muted", row.label, 16, LABEL_WIDTH - 6, y);
      if (row.load) this.drawLoad(row.load, y);
      else this.drawSpans(row.spans, y);
    });
    this.drawArrows();
    this.drawAxis();
  }

  fill(colour, left, right, top, height) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(left, top, right - left, height);
  }

  // In the row that starts at `y`, cut to fit.
  write(colour, text, left, right, y) {
    const share = (right - left) / this.pen.measureText(text).width;
    const fitted = share >= 1 ? text : `${text.slice(0, Math.floor(text.length * share) - 2)}…`;
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(fitted, left, y + ROW_HEIGHT / 2, right - left);
  }

  drawLoad(load, y) {
    const edge = (slice) =>
      Math.max(LABEL_WIDTH, Math.round(this.xOf((slice * this.whole) / load.length)));
    const full = ROW_HEIGHT - 3;
    this.fill("rule", LABEL_WIDTH, this.width, y + 1 + full, 1);
    load.forEach((percent, slice) => {
      const height = (full * Math.min(percent, 100)) / 100;
      this.fill("red", edge(slice), edge(slice + 1), y + 1 + full - height, height);
    });
  }

  drawSpans(spans, y) {
    for (const span of spans) {
      if (span.end < this.from || span.start > this.from + this.length) continue;
      // A span thinner than a pixel is drawn as it is, and so tints the pixel by its share.
      const left = Math.max(LABEL_WIDTH, this.xOf(span.start));
      const end = Math.min(this.width, this.xOf(span.end));
      const right = end - left > 6 ? end - 1 : Math.max(end, left + 0.2);
      this.pen.globalAlpha = this.criticalOnly.checked && !span.critical ? 0.15 : 1;
      const waits = span.kind[1] === "grey"; // Waiting is only a line, so that work stands out.
      if (waits) this.fill("grey", left, right, y + ROW_HEIGHT / 2 - 1, 2);
      else this.fill(span.kind[1], left, right, y + 2, ROW_HEIGHT - 5);
      if (span.critical) this.fill("ink", left, Math.max(end, right), y + ROW_HEIGHT - 3, 2);
      if (!waits && right - left > 44) this.write("card", span.name, left + 4, right - 3, y);
    }
    this.pen.globalAlpha = 1;
  }

  drawArrows() {
    const { pen } = this;
    const inView = (time) => time >= this.from && time <= this.from + this.length;
    const arrows = this.data.arrows.filter(([from, to]) => inView(from[2]) && inView(to[2]));
    if (arrows.length > MOST_ARROWS) return;
    const pointOf = ([rank, track, time]) =>
      [this.xOf(time), this.yOf(this.data.ranks[rank].firstRow + track + 0.5)];
    pen.strokeStyle = pen.fillStyle = this.colour("muted");
    pen.lineWidth = 0.6;
    for (const [from, to] of arrows) {
      const [x, y] = pointOf(to);
      pen.beginPath();
      pen.moveTo(...pointOf(from));
      pen.lineTo(x, y);
      pen.stroke();
      pen.fillRect(x - 2, y - 2, 4, 4);
    }
  }

  drawAxis() {
    this.fill("card", 0, this.width, 0, AXIS_HEIGHT);
    const least = (this.length * 110) / this.plotWidth;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    for (let tick = Math.ceil(this.from / step); tick * step < this.from + this.length; ++tick) {
      const x = Math.round(this.xOf(tick * step));
      this.fill("grey", x, x + 1, 4, AXIS_HEIGHT - 4);
      if (x + 60 > this.width) continue;
      this.write("muted", formatTime(tick * step, step), x + 4, x + 108, 0);
    }
  }
}

for (const root of document.querySelectorAll(".timeline")) new Timeline(root);
