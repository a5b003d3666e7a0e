// Each video as a bar, to one scale, with a ribbon between the two places of each segment.

const BARS = { query: 20, video: 64, thickness: 12, height: 98 };

function drawOverview(pair, chosen, onChoose) {
  const svg = d3.select("#overview").attr("height", BARS.height);
  svg.selectChildren().remove();
  const width = svg.node().clientWidth;
  const extents = new Map(
    SIDES.map((side) => {
      const spans = pair.segments.flatMap((segment) => spanOf(segment, side));
      return [side, d3.extent([0, ...spans, ...(pair[`${side}_extent`] ?? [])])];
    }),
  );
  const length = ([low, high]) => high - low;
  const pixels = width / Math.max(1, d3.max(extents.values(), length));
  // The shorter bar lies as near as it can to its place in the longer.
  const [shorter, longer] = d3.sort(SIDES, (side) => length(extents.get(side)));
  const lead = (side) => (spanOf(pair.segments[0], side)[0] - extents.get(side)[0]) * pixels;
  const room = width - length(extents.get(shorter)) * pixels;
  const shift = {
    [longer]: 0,
    [shorter]: Math.max(0, Math.min(room, lead(longer) - lead(shorter))),
  };
  const x = (side, time) => shift[side] + (time - extents.get(side)[0]) * pixels;
  const place = (segment, side) => {
    const [start, end] = spanOf(segment, side).map((time) => x(side, time));
    return [start, Math.max(end, start + 2)];
  };

  for (const [side, extent] of extents) {
    svg
      .append("rect")
      .attr("class", "extent")
      .attr("x", shift[side])
      .attr("y", BARS[side])
      .attr("width", length(extent) * pixels)
      .attr("height", BARS.thickness);
    // Of a query, only the appearances are known, and not its length.
    const lasts = side === "video" || KIND === "dedup" ? `, to ${clock(extent[1])}` : "";
    const label = fitted(svg, `${ROLES[side]}: ${idOf(pair, side)}${lasts}`, width);
    label.attr(
      "x",
      Math.max(0, Math.min(shift[side], width - label.node().getComputedTextLength())),
    );
    label.attr("y", side === "query" ? BARS.query - 6 : BARS.video + BARS.thickness + 15);
  }

  const segments = svg.selectAll(".segment").data(pair.segments).join("g").attr("class", "segment");
  segments
    .classed("chosen", (segment) => segment === chosen)
    .on("click", (_, segment) => onChoose(segment));
  segments
    .append("title")
    .text((segment) => SIDES.map((side) => timecodes(segment, side)).join(" and "));
  const ribbon = d3
    .area()
    .curve(d3.curveBumpY)
    .x0((edge) => edge[0])
    .x1((edge) => edge[1]);
  ribbon.y((_, index) => (index ? BARS.video : BARS.query + BARS.thickness));
  segments
    .append("path")
    .attr("class", "ribbon")
    .attr("d", (segment) => ribbon(SIDES.map((side) => place(segment, side))));
  for (const side of SIDES) {
    segments
      .append("rect")
      .attr("class", "both")
      .attr("y", BARS[side])
      .attr("height", BARS.thickness)
      .attr("x", (segment) => place(segment, side)[0])
      .attr("width", (segment) => length(place(segment, side)));
  }
}
