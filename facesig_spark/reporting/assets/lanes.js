// The picture: where both sides show a person the lane is full, and where one does, half.

const LANES_AT_FIRST = 12;
const LANE = { step: 28, height: 20, top: 40, bottom: 40 };
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

function timeAxis(axis) {
  const [[low, high], [left, right]] = [axis.scale().domain(), axis.scale().range()];
  const least = ((high - low) * 80) / (right - left);
  const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? least;
  return axis
    .tickValues(d3.range(Math.ceil(low / step) * step, high, step))
    .tickFormat(clock)
    .tickSize(4);
}

// Appends text that is cut to a width, with the whole as its tooltip.
function fitted(parent, text, width) {
  const label = parent.append("text").text(text);
  for (let kept = [...text]; kept.length && label.node().getComputedTextLength() > width;) {
    kept = kept.slice(0, Math.floor(kept.length * 0.9));
    label.text(`${kept.join("")}…`);
  }
  label.append("title").text(text);
  return label;
}

class Lanes {
  constructor(onSeek) {
    this.svg = d3.select("#lanes");
    // A bare wheel and one finger keep scrolling the page.
    this.zoom = d3.zoom().on("zoom", ({ transform }) => this.paint(transform.rescaleX(this.scale)));
    this.zoom
      .touchable(false)
      .filter((event) => (event.type === "wheel" ? event.ctrlKey : !event.button));
    this.svg.call(this.zoom).on("click", (event) => {
      const [x] = d3.pointer(event);
      if (x >= this.x.range()[0]) onSeek(this.x.invert(x));
    });
    for (const [id, factor] of [
      ["#zoom-in", 2],
      ["#zoom-out", 0.5],
    ]) {
      d3.select(id).on("click", () => this.svg.call(this.zoom.scaleBy, factor));
    }
    for (const [id, pixels] of [
      ["#earlier", 200],
      ["#later", -200],
    ]) {
      d3.select(id).on("click", () =>
        this.svg.call(this.zoom.translateBy, pixels / d3.zoomTransform(this.svg.node()).k, 0),
      );
    }
    d3.select("#everyone").on("click", () =>
      this.show(this.pair, this.segment, !this.showsEveryone),
    );
  }

  show(pair, segment, showsEveryone = false) {
    const { view, stretch, lanes } = aligned(pair, segment);
    const shown = showsEveryone ? lanes : lanes.slice(0, LANES_AT_FIRST);
    Object.assign(this, { pair, segment, showsEveryone, stretch });
    this.isComparison = SIDES.every((side) => pair[`${side}_drawing`]);
    this.foot = LANE.top + shown.length * LANE.step;
    this.svg
      .attr("height", this.foot + (segment ? LANE.bottom : 0))
      .selectChildren()
      .remove();

    const width = this.svg.node().clientWidth;
    const [left, right] = [Math.min(130, width * 0.25), width - (this.isComparison ? 46 : 4)];
    this.scale = d3.scaleLinear(view, [left, right]);
    this.frame(shown, left, right, width);
    const extent = [
      [left, 0],
      [right, this.foot],
    ];
    this.zoom
      .extent(extent)
      .translateExtent(extent)
      .scaleExtent([1, Math.max(1, (view[1] - view[0]) / 5)]);
    this.svg.call(this.zoom.transform, d3.zoomIdentity);

    const spoken = shown.map((lane) => `${lane.labels.join(" as ")} ${this.agreementOf(lane)}`);
    this.svg.attr(
      "aria-label",
      `A lane for each person, and how far the two agree: ${spoken.join(", ")}`,
    );
    d3.select("#legend").property("hidden", !this.isComparison);
    d3.select("#everyone")
      .property("hidden", lanes.length <= LANES_AT_FIRST)
      .text(showsEveryone ? "Show fewer" : `Show all ${whole(lanes.length)} persons`);
  }

  agreementOf(lane) {
    return this.isComparison && lane.agreement !== undefined ? percent(lane.agreement) : "";
  }

  // What stays still under zooming.
  frame(lanes, left, right, width) {
    const { svg, pair } = this;
    this.rows = svg.selectAll(".lane").data(lanes).join("g").attr("class", "lane");
    this.rows.attr("transform", (_, index) => `translate(0,${LANE.top + 4 + index * LANE.step})`);
    this.rows
      .append("rect")
      .attr("class", "track")
      .attr("x", left)
      .attr("width", Math.max(0, right - left))
      .attr("height", LANE.height);
    this.rows.each(function ({ labels }) {
      labels.forEach((label, line) => {
        const text = fitted(d3.select(this), line ? `= ${label}` : label, left - 8);
        text.attr("y", labels.length > 1 ? 8 + 12 * line : 14).classed("muted", line > 0);
      });
    });
    const figure = (parent) =>
      parent.append("text").attr("class", "muted").attr("x", width).attr("text-anchor", "end");
    figure(this.rows)
      .attr("y", 14)
      .text((lane) => this.agreementOf(lane));
    if (this.isComparison)
      figure(svg)
        .attr("y", LANE.top - 7)
        .text("agree");

    for (const side of this.segment ? SIDES : ["query"]) {
      const [y, titleY] = side === "query" ? [LANE.top, 14] : [this.foot, this.foot + 34];
      svg.append("g").attr("class", `${side}-axis`).attr("transform", `translate(0,${y})`);
      const title = fitted(svg, `${ROLES[side]}: ${idOf(pair, side)}`, right - left);
      title.attr("class", "title").attr("x", left).attr("y", titleY);
    }
    svg.append("g").attr("class", "bounds");
    svg.append("line").attr("id", "playhead").attr("y1", LANE.top).attr("y2", this.foot);
  }

  paint(x) {
    this.x = x;
    const [clamped, half] = [x.copy().clamp(true), LANE.height / 2];
    const [low, high] = x.domain();
    // One path for each part of a lane: a film has thousands of pieces.
    for (const [part, top, height] of [
      ["both", 0, 2 * half],
      ["query", 0, half],
      ["video", half, half],
    ]) {
      this.rows
        .selectAll(`.${part}`)
        .data((lane) => [lane])
        .join("path")
        .attr("class", part)
        .attr("d", (lane) => {
          const path = d3.pathRound(2);
          for (const { start, end, part: own } of lane.pieces) {
            if (own !== part || end < low || start > high) continue;
            const [y, size] = this.isComparison ? [top, height] : [0, LANE.height];
            path.rect(clamped(start), y, clamped(end) - clamped(start), size);
          }
          return path;
        });
    }
    this.svg.select(".query-axis").call(timeAxis(d3.axisTop(x)));
    if (this.segment) {
      const theirs = d3.scaleLinear(
        x.domain().map((time) => videoTime(this.segment, time)),
        x.range(),
      );
      this.svg.select(".video-axis").call(timeAxis(d3.axisBottom(theirs)));
      this.paintBounds(clamped);
    }
    this.movePlayhead(undefined);
  }

  // What lies around the segment is faded.
  paintBounds(x) {
    const [bounds, [low, high], [start, end]] = [
      this.svg.select(".bounds"),
      x.domain(),
      this.stretch,
    ];
    bounds
      .selectAll("rect")
      .data([
        [low, start],
        [end, high],
      ])
      .join("rect")
      .attr("class", "outside")
      .attr("x", ([from]) => x(from))
      .attr("width", ([from, to]) => Math.max(0, x(to) - x(from)))
      .attr("y", LANE.top + 1)
      .attr("height", this.foot - LANE.top - 1);
    bounds
      .selectAll("line")
      .data(this.stretch.filter((time) => time > low && time < high))
      .join("line")
      .attr("class", "edge")
      .attr("x1", x)
      .attr("x2", x)
      .attr("y1", LANE.top)
      .attr("y2", this.foot);
  }

  movePlayhead(time) {
    const isInView = time >= this.x?.domain()[0] && time <= this.x.domain()[1];
    const x = isInView ? this.x(time) : -10;
    this.svg.select("#playhead").attr("x1", x).attr("x2", x);
  }
}
