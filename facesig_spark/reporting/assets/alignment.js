// Two signatures on one clock, the query's, with a lane for each person.

function spansOf(lane, toQueryTime) {
  const times = d3.cumsum(lane.steps);
  return d3
    .range(0, times.length, 2)
    .map((at) => [0, 1].map((end) => toQueryTime(times[at + end] / 1000)));
}

// Cuts time into pieces in which both sides show the person, or only one. Spans may overlap.
function pieces(mine, theirs) {
  const edges = (spans, side) =>
    spans.flatMap(([start, end]) => [
      [start, side, 1],
      [end, side, -1],
    ]);
  const open = { query: 0, video: 0 };
  const found = [];
  let last;
  for (const [time, side, change] of d3.sort(
    [...edges(mine, "query"), ...edges(theirs, "video")],
    (edge) => edge[0],
  )) {
    if (time > last && (open.query || open.video)) {
      const part = open.query && open.video ? "both" : open.query ? "query" : "video";
      found.push({ start: last, end: time, part });
    }
    open[side] += change;
    last = time;
  }
  return found;
}

function secondsWithin(found, [low, high]) {
  return d3.sum(found, (piece) =>
    Math.max(0, Math.min(piece.end, high) - Math.max(piece.start, low)),
  );
}

const agreeing = (found) => found.filter((piece) => piece.part === "both");

function assignmentOf(segment) {
  try {
    return new Map(Object.entries(JSON.parse(segment.assignment)));
  } catch {
    return undefined;
  }
}

// Who in the video each of the query's persons is: by name, then as the match assigned them.
// Results of `dedup` and `nightly` hold no assignment, so there the longest agreement decides.
function partners(mine, theirs, segment) {
  const found = new Map();
  const free = new Set(theirs);
  const take = (own, other) => found.has(own) || (free.delete(other) && found.set(own, other));
  const byPerson = new Map(theirs.map((lane) => [lane.person, lane]));
  for (const own of mine) if (!own.is_local) take(own, byPerson.get(own.person));

  const assignment = assignmentOf(segment);
  if (assignment) {
    const byName = new Map(theirs.map((lane) => [lane.name, lane]));
    for (const own of mine) take(own, byName.get(assignment.get(own.name)));
    return found;
  }
  const candidates = d3
    .cross(
      mine.filter((own) => !found.has(own)),
      free,
    )
    .filter(([own, other]) => own.is_local || other.is_local)
    .map(([own, other]) => {
      const shared = agreeing(pieces(own.spans, other.spans));
      return { own, other, seconds: secondsWithin(shared, spanOf(segment, "query")) };
    });
  for (const { own, other, seconds } of d3.sort(candidates, (pair) => -pair.seconds)) {
    if (seconds > 0) take(own, other);
  }
  return found;
}

function viewOf(pair, segment) {
  if (!segment) return [pair.query_extent[0], pair.query_drawing.until ?? pair.query_extent[1]];
  // The margin goes only as far as either side has anybody.
  const theirs = (pair.video_extent ?? []).map((time) => queryTime(segment, time));
  const [low, high] = d3.extent([
    ...spanOf(segment, "query"),
    ...(pair.query_extent ?? []),
    ...theirs,
  ]);
  return [
    Math.max(low, segment.query_start - segment.margin),
    Math.min(high, segment.query_end + segment.margin),
  ];
}

// The lanes of those who appear in the view, the longest on screen first.
function aligned(pair, segment) {
  const view = viewOf(pair, segment);
  const stretch = segment ? spanOf(segment, "query") : view;
  const lanesOf = (side, toQueryTime) =>
    (pair[`${side}_drawing`]?.lanes ?? [])
      .map((lane, index) => ({
        ...lane,
        label: lane.enrolled ?? lane.name ?? `Unnamed ${index + 1}`,
        spans: spansOf(lane, toQueryTime).filter(
          ([start, end]) => end > view[0] && start < view[1],
        ),
      }))
      .filter((lane) => lane.spans.length);
  const mine = lanesOf("query", (time) => time);
  const theirs = lanesOf("video", (time) => queryTime(segment, time));
  const partner = segment ? partners(mine, theirs, segment) : new Map();
  const couples = [
    ...mine.map((own) => [own, partner.get(own)]),
    ...[...d3.difference(theirs, partner.values())].map((other) => [undefined, other]),
  ];
  const lanes = couples.map(([own, other]) => {
    const found = pieces(own?.spans ?? [], other?.spans ?? []);
    const seconds = secondsWithin(found, stretch);
    const isOnePerson = own && other && !own.is_local && !other.is_local;
    return {
      labels: (isOnePerson ? [own] : [own, other]).filter(Boolean).map((lane) => lane.label),
      pieces: found,
      seconds,
      agreement: seconds ? secondsWithin(agreeing(found), stretch) / seconds : undefined,
    };
  });
  return { view, stretch, lanes: d3.sort(lanes, (lane) => -lane.seconds) };
}
