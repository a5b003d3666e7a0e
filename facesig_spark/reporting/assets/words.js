// Results as words. Ids reach the page only as text nodes.

const KIND = document.body.dataset.kind;
const IS_PICTURE = document.body.classList.contains("picture");
const SIDES = ["query", "video"];
const ROLES =
  KIND === "dedup" ? { query: "B", video: "A" } : { query: "Query", video: "Catalogue" };
const whole = d3.format(",");
const percent = d3.format(".0%");
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const idOf = (pair, side) => pair[`${side}_id`];
const videoTime = (segment, time) => segment.offset + segment.speed * time;
const queryTime = (segment, time) => (time - segment.offset) / segment.speed;

// A half goes to the even second, as it does in the terminal.
function clock(seconds) {
  const exact = Math.abs(seconds);
  const total = exact % 2 === 0.5 ? exact - 0.5 : Math.round(exact);
  const [minutes, rest] = [Math.floor(total / 60) % 60, total % 60].map(d3.format("02"));
  return `${seconds <= -0.5 ? "-" : ""}${Math.floor(total / 3600)}:${minutes}:${rest}`;
}

function size(bytes) {
  const power = Math.max(1, Math.min(4, Math.floor(Math.log10(bytes) / 3)));
  return `${d3.format(",.1f")(bytes / 1000 ** power)} ${["kB", "MB", "GB", "TB"][power - 1]}`;
}

const spanOf = (segment, side) => [segment[`${side}_start`], segment[`${side}_end`]];
const timecodes = (segment, side) => spanOf(segment, side).map(clock).join("–");

function evalueText(evalue) {
  if (evalue < 1e-99) return "below 1e-99";
  if (evalue > 1000) return "over 1,000";
  return d3.format(evalue < 0.01 ? ".0e" : ",.2~r")(evalue);
}

const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const named = (id) => element("bdi", id);
const outcomeOf = (pair) => (pair.allowed ? "allowed" : pair.outcome);
// The list names b first, so there "contains" would read the wrong way round.
const outcomeText = (outcome) => (outcome === "contains" ? "Contained" : capitalised(outcome));
const reasonOf = (pair) => (pair.reason ?? "no reason given").replace(/^set aside: /, "");

function sentence(pair, segment) {
  const [query, video] = SIDES.map((side) => named(idOf(pair, side)));
  if (pair.members) {
    const spare = pair.spare === 1 ? "One video is" : `${whole(pair.spare)} videos are`;
    const freed = pair.spare_bytes ? `, which would free ${size(pair.spare_bytes)}` : "";
    return ["Keep ", query, `. ${spare} spare${freed}.`];
  }
  if (!segment) {
    const ends = { "set aside": "was set aside", unchecked: "could not be checked" };
    return [query, ` ${ends[pair.outcome] ?? "is not a copy"}.`];
  }
  const [mine, theirs] = SIDES.map((side) => element("span", timecodes(segment, side)));
  const isRetimed = Math.abs(segment.speed - 1) >= 0.005;
  const speed = isRetimed ? `, at ${segment.speed.toFixed(3)} times its speed` : "";
  const verb = pair.is_copy ? "is a copy of" : "is not accepted. It comes nearest to";
  return [query, " ", mine, ` ${verb} `, video, " ", theirs, `${speed}.`];
}

// By the start of the reason that `match` gives.
const MEANINGS = {
  "no better than chance": "Unrelated footage agrees this well too often for it to count.",
  "too plain": "It may well be a copy, but too little changes in it to tell.",
  "recurring footage": "Many different videos hold this stretch, so it identifies none of them.",
  "too little to go on": "Neither a copy nor ruled out: only a look can tell.",
  "fits several videos": "Episodes of one series often run alike without sharing footage.",
  "not sure enough": "Among so many queries, one could agree this well by chance.",
  "no video shows": "These are strangers, or nothing was near enough to score.",
};

function explanation(pair) {
  if (pair.members) return [];
  const allowed = pair.allowed ? "The allow-list covers it, so it is never claimed. " : "";
  if (!pair.is_copy) {
    const meaning = Object.entries(MEANINGS).find(([start]) => reasonOf(pair).startsWith(start));
    return [allowed, `Why: ${reasonOf(pair)}. ${meaning?.[1] ?? ""}`];
  }
  if (KIND === "dedup") return relationText(pair);
  return [
    allowed || (pair.segments.some((own) => own.allowed) ? "Some of it is allowed. " : ""),
    evidenceText(d3.least(pair.segments, (segment) => segment.evalue ?? 0)),
    pair.rechecked ? " It came on an earlier night. Its original has been added since." : "",
  ];
}

// Only a query that has motion gets an e-value of each kind.
function evidenceText({ face_evalue: faces, motion_evalue: motion }) {
  if (motion === undefined) return faces === undefined ? "" : "Found by who is on screen when.";
  if (faces === undefined) return "Found by motion alone: the pictures change in the same way.";
  const [stronger, weaker] = faces < motion ? ["faces", "motion"] : ["motion", "faces"];
  return Math.max(faces, motion) < 1
    ? `Faces and motion agree. The stronger evidence is from ${stronger}.`
    : `Found by ${stronger}. The evidence from ${weaker} would not do by itself.`;
}

function recordedText({ verdict, reviewer, note }) {
  if (!verdict) return "";
  return `Recorded: ${verdict}${reviewer ? `, by ${reviewer}` : ""}.${note ? ` “${note}”` : ""}`;
}

function relationText(pair) {
  const [b, a] = SIDES.map((side) => named(idOf(pair, side)));
  if (pair.outcome === "contains") return [a, " holds all or nearly all of ", b, ", and more."];
  if (pair.outcome === "overlaps") return ["They share some footage, and each has its own."];
  if (pair.video_keep) return ["They are duplicates. Keep ", a, "; ", b, " is spare."];
  if (pair.query_keep) return ["They are duplicates. Keep ", b, "; ", a, " is spare."];
  const areSpare = pair.query_keep === false;
  return [
    `They are duplicates, ${areSpare ? "and both are spare" : "but neither is spare in favour of the other"}.`,
  ];
}

function facts(pair, segment) {
  if (!segment) return [];
  const known = (value, format) => (value === undefined ? undefined : format(value));
  const hasBoth = "face_evalue" in segment && "motion_evalue" in segment;
  const shared = pair.is_copy ? "Shared" : "Compared";
  return [
    [pair.segment_count > 1 ? `${shared}, in all` : shared, known(pair.seconds, clock)],
    [`Share of ${pair.video_id}`, known(pair.video_coverage, percent)],
    [`Share of ${pair.query_id}`, known(pair.query_coverage, percent)],
    ["Similarity", known(segment.similarity || undefined, percent)],
    ["Speed", `${segment.speed.toFixed(3)}×`],
    ["Expected by chance (e-value)", known(segment.evalue, evalueText)],
    ["By faces alone", hasBoth ? evalueText(segment.face_evalue) : undefined],
    ["By motion alone", hasBoth ? evalueText(segment.motion_evalue) : undefined],
  ].filter(([, value]) => value !== undefined);
}

function metadata(pair) {
  const own = SIDES.flatMap((side) =>
    (pair[`${side}_metadata`] ?? []).map(([name, value]) => [`${ROLES[side]} ${name}`, value]),
  );
  // A player names its own file.
  return pair.file && document.querySelector("#watch").hidden ? [...own, ["File", pair.file]] : own;
}
