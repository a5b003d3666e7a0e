// Results as words. Ids reach the page only as text nodes.

const KIND = document.body.dataset.kind;
const SIDES = ["query", "video"];
const ROLES =
  KIND === "dedup" ? { query: "B", video: "A" } : { query: "Query", video: "Catalogue" };
const whole = d3.format(",");
const percent = d3.format(".0%");
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const idOf = (pair, side) => pair[`${side}_id`];
const videoTime = (segment, time) => segment.offset + segment.speed * time;
const queryTime = (segment, time) => (time - segment.offset) / segment.speed;

function clock(seconds) {
  const total = Math.round(Math.abs(seconds));
  const [minutes, rest] = [Math.floor(total / 60) % 60, total % 60].map(d3.format("02"));
  return `${seconds <= -0.5 ? "-" : ""}${Math.floor(total / 3600)}:${minutes}:${rest}`;
}

function spanOf(segment, side) {
  const span = [segment.query_start, segment.query_end];
  return side === "query" ? span : span.map((time) => videoTime(segment, time));
}

const timecodes = (segment, side) => spanOf(segment, side).map(clock).join("–");

function evalueText(evalue) {
  if (evalue < 1e-99) return "below 1e-99";
  if (evalue > 1000) return "over 1,000";
  return d3.format(evalue < 0.01 ? ".0e" : ",.2~r")(evalue);
}

const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const named = (id) => element("bdi", id);
// The list names b first, so there "contains" would read the wrong way round.
const verdictOf = (pair) => (pair.verdict === "contains" ? "Contained" : capitalised(pair.verdict));

function sentence(pair, segment) {
  const [query, video] = SIDES.map((side) => named(idOf(pair, side)));
  if (!segment) {
    return [query, pair.verdict === "set aside" ? " was set aside." : " is not accepted."];
  }
  const [mine, theirs] = SIDES.map((side) => element("span", timecodes(segment, side)));
  const isRetimed = Math.abs(segment.speed - 1) >= 0.005;
  const speed = isRetimed ? `, at ${segment.speed.toFixed(3)} times its speed` : "";
  const verb = pair.is_copy ? "is a copy of" : "is not accepted as a copy of";
  return [query, " ", mine, ` ${verb} `, video, " ", theirs, `${speed}.`];
}

// By the start of the reason that `match` gives.
const MEANINGS = {
  "no better than chance": "Unrelated footage agrees this well too often for it to count.",
  "too plain": "It may well be a copy, but who is on screen changes too seldom to tell.",
  "recurring footage": "Many different videos hold this stretch, so it identifies none of them.",
  "no video shows": "These are strangers, or nothing was near enough to score.",
};

function explanation(pair) {
  if (KIND === "dedup") return relationText(pair);
  if (pair.is_copy) {
    return [
      pair.rechecked ? "It came on an earlier night. Its original has been added since." : "",
    ];
  }
  const reason = (pair.reason ?? "no reason given").replace(/^set aside: /, "");
  const meaning = Object.entries(MEANINGS).find(([start]) => reason.startsWith(start));
  return [`Why: ${reason}. ${meaning?.[1] ?? ""}`];
}

function relationText(pair) {
  const [b, a] = SIDES.map((side) => named(idOf(pair, side)));
  if (pair.verdict === "contains") return [a, " holds all or nearly all of ", b, ", and more."];
  if (pair.verdict === "overlaps") return ["They share some footage, and each has its own."];
  if (pair.video_keep) return ["They are duplicates. Keep ", a, "; ", b, " is spare."];
  if (pair.query_keep) return ["They are duplicates. Keep ", b, "; ", a, " is spare."];
  const areSpare = pair.query_keep === false;
  return [`They are duplicates, ${areSpare ? "and both are spare" : "but neither is spare in favour of the other"}.`];
}

function facts(pair, segment) {
  const known = (value, format) => (value === undefined ? undefined : format(value));
  const shared = pair.is_copy ? "Shared" : "Compared";
  return [
    [pair.segment_count > 1 ? `${shared}, in all` : shared, known(pair.seconds, clock)],
    [`Share of ${pair.video_id}`, known(pair.video_coverage, percent)],
    [`Share of ${pair.query_id}`, known(pair.query_coverage, percent)],
    ["Similarity", known(segment?.similarity, percent)],
    ["Speed", known(segment?.speed, (speed) => `${speed.toFixed(3)}×`)],
    ["Expected by chance (e-value)", known(segment?.evalue, evalueText)],
    ["File", pair.file],
  ].filter(([, value]) => value !== undefined);
}
