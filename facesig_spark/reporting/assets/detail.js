// One row: the outcome, the reader's verdict, the videos, and the evidence.

class Detail {
  constructor(data, marks) {
    this.marks = marks;
    this.groups = new Map(
      data.pairs.filter((own) => own.members).map((own) => [own.group_id, own]),
    );
    this.lanes = new Lanes((time) => this.players.go(this.segment, time));
    this.players = new Players(new Sources(data), {
      onSegment: (segment) => this.showSegment(segment),
      onTime: (segment, time) => {
        this.lanes.movePlayhead(time);
        markFrame(segment, time);
      },
    });
    for (const side of SIDES) d3.select(`#legend-${side}`).text(`${ROLES[side]} only`);
    d3.selectAll("[data-verdict]").on("click", ({ currentTarget }) =>
      this.mark(currentTarget.dataset.verdict),
    );
    d3.select("#note").on("input", ({ target }) => marks.annotate(this.pair, target.value));
    d3.select("#segment").on("input", ({ target }) =>
      this.goTo(this.pair.segments[target.selectedIndex]),
    );
  }

  show(pair) {
    d3.select("#detail").property("hidden", !pair);
    d3.select("#nothing").property("hidden", Boolean(pair));
    if (pair === this.pair) return;
    this.pair = pair;
    const first = pair && (excerptsOf(pair)[0]?.segment ?? pair.segments[0]);
    this.players.show(pair ?? {}, first);
    if (!pair) return;

    d3.select("#detail").property("scrollTop", 0);
    d3.select("#outcome")
      .attr("data-outcome", outcomeOf(pair))
      .text(outcomeText(outcomeOf(pair)));
    document.querySelector("#why").replaceChildren(...explanation(pair));
    drawFrames(pair, (segment, time) => this.players.go(segment, time));
    drawGroup(this.groups.get(pair.group_id));
    // On a group's own row, the advice comes before the pictures.
    document
      .querySelector(pair.members ? "#heading" : "#facts")
      .after(document.querySelector("#group"));
    d3.select("#gaps").text(gaps(pair).join(" "));
    this.showMark();
    this.showSegment(first);
  }

  goTo(segment) {
    this.players.go(segment, segment.query_start);
  }

  nextFrame() {
    const { excerpts, segment, time } = this.players;
    const order = (own) => this.pair.segments.indexOf(own);
    const isAhead = (own) => (order(own.segment) - order(segment) || own.middle - time - 0.1) > 0;
    const next = excerpts.find(isAhead) ?? excerpts[0];
    if (next) this.players.go(next.segment, next.middle);
  }

  showSegment(segment) {
    const { pair } = this;
    this.segment = segment;
    document.querySelector("#sentence").replaceChildren(...sentence(pair, segment));
    const entries = d3
      .select("#facts")
      .text("")
      .selectChildren()
      .data([...facts(pair, segment), ...ownTimes(pair), ...metadata(pair)])
      .join("div");
    entries.append("dt").text(([name]) => name);
    entries.append("dd").text(([, value]) => value);

    d3.select("#where").property("hidden", !segment);
    d3.select("#segments").property("hidden", pair.segments.length < 2);
    d3.select("#segment")
      .selectChildren()
      .data(pair.segments)
      .join("option")
      .text(
        (own, index) =>
          `${index + 1} of ${pair.segment_count}: ${timecodes(own, "query")}${own.allowed ? ", allowed" : ""}`,
      )
      .property("selected", (own) => own === segment);
    if (segment) drawOverview(pair, segment, (chosen) => this.goTo(chosen));

    const hasLanes = SIDES.some((side) => pair[`${side}_drawing`]?.lanes.length);
    const isDrawn = hasLanes && !pair.members;
    d3.select("#who").property("hidden", !isDrawn);
    if (isDrawn) this.lanes.show(pair, segment);
  }

  showMark() {
    const { pair, marks } = this;
    if (!pair) return;
    d3.select("#marking").property("hidden", !isMarkable(pair));
    for (const button of document.querySelectorAll("[data-verdict]")) {
      button.setAttribute("aria-pressed", marks.of(pair) === button.dataset.verdict);
    }
    d3.select("#note")
      .property("hidden", !marks.own(pair))
      .property("value", marks.own(pair)?.note ?? "");
    d3.select("#recorded").text(recordedText(pair));
  }

  mark(verdict) {
    if (this.pair && isMarkable(this.pair)) this.marks.toggle(this.pair, verdict);
  }
}

// What the pictures lack, and why.
function gaps(pair) {
  const found = [];
  if (pair.segment_count > pair.segments.length) {
    found.push(
      `These are the first ${pair.segments.length} of ${whole(pair.segment_count)} segments. The results have all.`,
    );
  }
  if (pair.members || (pair.video_id === undefined && !pair.query_extent)) return found;
  for (const side of SIDES.filter((own) => idOf(pair, own) !== undefined)) {
    const [id, drawing] = [idOf(pair, side), pair[`${side}_drawing`]];
    if (!pair[`${side}_extent`]) {
      const isInput = side === "query" && KIND === "match";
      found.push(
        isInput
          ? `For the lanes of ${id}, give its file with --queries.`
          : `${id} is no longer in the catalogue.`,
      );
    } else if (!drawing) {
      return [
        ...found,
        `This page had no room for these lanes. Make one with --only ${pair.query_id}`,
      ];
    } else if (drawing.until !== null) {
      found.push(`${id} has too many appearances to draw after ${clock(drawing.until)}.`);
    }
  }
  return found;
}
