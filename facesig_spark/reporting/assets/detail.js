// One result: the verdict, the reason, the pictures and the videos.

class Detail {
  constructor(links, marks, onMark) {
    Object.assign(this, { marks, onMark });
    this.lanes = new Lanes((time) => this.players.seek(time));
    this.players = new Players(links, (time) => this.lanes.movePlayhead(time));
    for (const side of SIDES) d3.select(`#legend-${side}`).text(`${ROLES[side]} only`);
    for (const mark of ["right", "wrong"]) d3.select(`#${mark}`).on("click", () => this.mark(mark));
    d3.select("#segment").on("input", ({ target }) =>
      this.show(this.pair, this.pair.segments[target.selectedIndex]),
    );
  }

  show(
    pair,
    segment = d3.greatest(pair?.segments ?? [], (own) => own.query_end - own.query_start),
  ) {
    Object.assign(this, { pair, segment });
    d3.select("#detail").property("hidden", !pair);
    d3.select("#nothing").property("hidden", Boolean(pair));
    this.players.show(pair ?? {}, segment);
    if (!pair) return;

    d3.select("#verdict")
      .attr("class", "verdict")
      .classed("is-copy", pair.is_copy)
      .text(verdictOf(pair));
    document.querySelector("#sentence").replaceChildren(...sentence(pair, segment));
    document.querySelector("#why").replaceChildren(...explanation(pair));
    const entries = d3
      .select("#facts")
      .text("")
      .selectChildren()
      .data(facts(pair, segment))
      .join("div");
    entries.append("dt").text(([name]) => name);
    entries.append("dd").text(([, value]) => value);
    this.showMark();

    d3.select("#where").property("hidden", !segment);
    if (segment) this.showSegments();
    const isDrawn = SIDES.some((side) => pair[`${side}_drawing`]?.lanes.length);
    d3.select("#who").property("hidden", !isDrawn);
    if (isDrawn) this.lanes.show(pair, segment);
    d3.select("#gaps").text(gaps(pair).join(" "));
  }

  showSegments() {
    const { pair, segment } = this;
    d3.select("#segments").property("hidden", pair.segments.length < 2);
    d3.select("#segment")
      .selectChildren()
      .data(pair.segments)
      .join("option")
      .text((own, index) => `${index + 1} of ${pair.segment_count}: ${timecodes(own, "query")}`)
      .property("selected", (own) => own === segment);
    drawOverview(pair, segment, (chosen) => this.show(pair, chosen));
  }

  showMark() {
    const { pair } = this;
    const [yes, no] = pair.is_copy ? ["a copy", "not a copy"] : ["not a copy", "a copy"];
    d3.select("#marking").property("hidden", pair.video_id === undefined);
    d3.select("#right")
      .text(`✓ Right: ${yes}`)
      .attr("aria-pressed", this.marks.of(pair) === "right");
    d3.select("#wrong")
      .text(`✗ Wrong: ${no}`)
      .attr("aria-pressed", this.marks.of(pair) === "wrong");
  }

  mark(mark) {
    if (this.pair?.video_id === undefined) return;
    this.marks.toggle(this.pair, mark);
    this.showMark();
    this.onMark();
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
  if (pair.video_id === undefined && !pair.query_extent) return found;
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
