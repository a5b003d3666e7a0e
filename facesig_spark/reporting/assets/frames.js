// Frames of the same moments, the query's above the video's.

const picturesOf = (pair, side) => pair[`${side}_pictures`] ?? {};

// Each with its segment, and `at`: where it starts in the previews.
function excerptsOf(pair) {
  const excerpts = SIDES.map((side) => picturesOf(pair, side).excerpts).find(Boolean) ?? [];
  return excerpts.map((excerpt, index) => ({
    ...excerpt,
    segment: pair.segments[excerpt.segment],
    at: d3.sum(excerpts.slice(0, index), (earlier) => earlier.seconds),
    middle: excerpt.start + excerpt.seconds / 2,
  }));
}

function drawFrames(pair, onChoose) {
  const excerpts = excerptsOf(pair);
  const columns = d3
    .select("#frames")
    .property("hidden", !excerpts.length)
    .text("")
    .selectChildren()
    .data(excerpts)
    .join("button")
    .on("click", (_, excerpt) => onChoose(excerpt.segment, excerpt.middle));
  for (const side of SIDES.filter((own) => picturesOf(pair, own).frames)) {
    const time = ({ segment, middle }) =>
      clock(side === "query" ? middle : videoTime(segment, middle));
    const cells = columns.append("span").attr("class", `of-${side}`);
    cells
      .append("img")
      .attr("src", (_, index) => `data:image/webp;base64,${picturesOf(pair, side).frames[index]}`)
      .attr("alt", (excerpt) => `${idOf(pair, side)} at ${time(excerpt)}`);
    cells.append("time").text(time);
  }
}

function markFrame(segment, time) {
  const holds = ({ start, seconds }) => time >= start && time < start + seconds;
  d3.selectAll("#frames button").attr(
    "aria-current",
    (own) => own.segment === segment && holds(own),
  );
}
