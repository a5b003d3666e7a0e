// A group of duplicates: which video to keep and why, and what would be lost with each other.

const LEAST_OWN_SECONDS = 1;
const MOST_SPANS_NAMED = 6;

// The times of `extent` that none of the spans holds.
function outside(spans, [start, end]) {
  const found = [];
  let reached = start;
  for (const [from, to] of [...d3.sort(spans, ([own]) => own), [end, end]]) {
    if (Math.min(from, end) - reached >= LEAST_OWN_SECONDS)
      found.push([reached, Math.min(from, end)]);
    reached = Math.max(reached, to);
  }
  return found;
}

function spansText(spans) {
  const first = spans.slice(0, MOST_SPANS_NAMED).map((span) => span.map(clock).join("–"));
  const rest = spans.length - first.length;
  return first.join(", ") + (rest ? ` and ${whole(rest)} more` : "") || "Nothing";
}

// Of a pair: what each has that the other lacks.
function ownTimes(pair) {
  if (KIND !== "dedup" || !pair.segments.length || pair.segment_count > pair.segments.length)
    return [];
  return SIDES.filter((side) => pair[`${side}_extent`]).map((side) => {
    const spans = pair.segments.map((segment) => spanOf(segment, side));
    return [`Only in ${idOf(pair, side)}`, spansText(outside(spans, pair[`${side}_extent`]))];
  });
}

function drawGroup(group) {
  d3.select("#group").property("hidden", !group);
  const rows = d3
    .select("#group tbody")
    .text("")
    .selectChildren()
    .data(group?.members ?? [])
    .join("tr");
  rows
    .append("td")
    .append("span")
    .attr("class", "badge")
    .attr("data-outcome", ({ keep }) => (keep ? "group" : "not a copy"))
    .text(({ keep }) => (keep ? "Keep" : "Spare"));
  const names = rows.append("td");
  names.append("b").text((member) => member.video_id);
  names.append("p").text((member) => member.reason);
  names.append("small").text((member) => member.path);
  const cells = ({ width, height, seconds, start, bytes, shared }) => [
    width ? `${width}×${height}` : "",
    seconds === null ? "" : clock(seconds),
    bytes === null ? "" : size(bytes),
    seconds === null || start === null ? "" : spansText(outside(shared, [start, start + seconds])),
  ];
  rows.selectAll(".figure").data(cells).join("td").attr("class", "figure").text(String);
}
