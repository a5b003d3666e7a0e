// The list. Only the rows in view exist as elements, so its length costs nothing to scroll.

const ROW_PIXELS = 54;
const collator = new Intl.Collator(undefined, { numeric: true });
const byId = (side) => (a, b) =>
  !idOf(a, side) - !idOf(b, side) || collator.compare(idOf(a, side), idOf(b, side));
const ORDERS = new Map([
  [KIND === "dedup" ? "By group" : "Strongest", (a, b) => a.place - b.place],
  ["Weakest", (a, b) => b.is_copy - a.is_copy || (b.evalue ?? 0) - (a.evalue ?? 0)],
  ["Longest", (a, b) => (b.seconds ?? 0) - (a.seconds ?? 0)],
  ...SIDES.map((side) => [`${ROLES[side]} id`, byId(side)]),
]);
const folded = (text) => text.normalize("NFKC").toLowerCase();
const idsOf = (pair) => pair.members?.map((own) => own.video_id) ?? SIDES.map((s) => idOf(pair, s));
const briefReason = (pair) => pair.reason?.replace(/:.*/s, "");

class List {
  constructor({ pairs, outcomes, without_duplicates }, marks, onChoose) {
    Object.assign(this, { pairs, marks, onChoose, sorted: pairs, outcome: "all" });
    this.box = document.querySelector("#list");
    this.alone = new Map(without_duplicates.map((id) => [folded(id), id]));
    // Ids stand between tabs, so that a whole one can be looked for.
    this.texts = pairs.map((pair) => {
      const about = SIDES.flatMap((side) => pair[`${side}_metadata`] ?? []).map(([, own]) => own);
      return folded(`\t${idsOf(pair).join("\t")}\t ${pair.file ?? ""} ${about.join(" ")}`);
    });
    this.offerOutcomes(new Map(outcomes));
    this.filters = this.filtersOf(pairs);
    const offer = (id, names) =>
      d3
        .select(id)
        .selectAll("option")
        .data(names)
        .join("option")
        .text(capitalised)
        .attr("value", String);
    offer("#filter", this.filters.keys());
    offer("#sort", ORDERS.keys());

    d3.selectAll("#search, #filter").on("input", () => this.refresh());
    d3.select("#sort").on("input", ({ target }) => {
      this.sorted = pairs.toSorted(ORDERS.get(target.value));
      this.refresh();
    });
    d3.select(this.box).on("scroll", () => this.paint());
    d3.select("#previous").on("click", () => this.move(-1));
    d3.select("#next").on("click", () => this.move(1));
    d3.select("#to-list").on("click", () => document.querySelector("header").scrollIntoView());
  }

  // The counts are of the rows, so they can't disagree with the list.
  offerOutcomes(totals) {
    const rows = d3.rollup(this.pairs, (own) => own.length, outcomeOf);
    const names = ["all", ...d3.union(totals.keys(), rows.keys())];
    rows.set("all", this.pairs.length);
    const buttons = d3
      .select("#outcomes")
      .selectChildren()
      .data(names)
      .join("button")
      .attr("data-outcome", String)
      .on("click", (_, name) => {
        this.outcome = name === this.outcome ? "all" : name;
        this.refresh();
      });
    buttons.append("b").text((name) => whole(rows.get(name) ?? 0));
    buttons.append("span").text((name) => ` ${outcomeText(name)}`);
    if ([...totals].some(([name, total]) => total !== (rows.get(name) ?? 0))) {
      const each = [...totals].map(([name, total]) => `${outcomeText(name)} ${whole(total)}`);
      const lead =
        KIND === "dedup"
          ? "In all"
          : "The buttons count rows, and a query has one for each video that it matches. By query";
      d3.select("#totals")
        .property("hidden", false)
        .text(`${lead}: ${each.join(", ").toLowerCase()}.`);
    }
  }

  filtersOf(pairs) {
    const reasons = d3.groupSort(pairs, (own) => -own.length, briefReason).filter(Boolean);
    return new Map([
      ["all", () => true],
      ["not marked", (pair) => isMarkable(pair) && !this.marks.of(pair)],
      ...[COPY, NOT_A_COPY].map((mark) => [
        `marked ${mark}`,
        (pair) => this.marks.of(pair) === mark,
      ]),
      ...reasons.slice(0, 50).map((reason) => [reason, (pair) => briefReason(pair) === reason]),
    ]);
  }

  refresh() {
    const sought = folded(d3.select("#search").property("value")).trim();
    const words = sought.split(" ").filter(Boolean);
    const passes = this.filters.get(d3.select("#filter").property("value"));
    const found = this.sorted.filter(
      (pair) =>
        ["all", outcomeOf(pair)].includes(this.outcome) &&
        passes(pair) &&
        words.every((word) => this.texts[pair.place].includes(word)),
    );
    const isExact = (pair) => this.texts[pair.place].includes(`\t${sought}\t`);
    this.shown = sought ? d3.sort(found, (pair) => !isExact(pair)) : found;

    const alone = this.alone.has(sought) ? `${this.alone.get(sought)} has no duplicates.` : "";
    const nothing = this.pairs.length
      ? "No row fits the search and the filters."
      : "There is nothing to list.";
    d3.select("#alone").property("hidden", !alone).text(alone);
    d3.select("#nothing").text(alone || nothing);
    d3.selectAll("#outcomes button").attr("aria-pressed", (name) => name === this.outcome);
    d3.select("#shown").text(`${whole(this.shown.length)} of ${whole(this.pairs.length)} rows`);
    d3.select("#rows").style("height", `${this.shown.length * ROW_PIXELS}px`);
    this.choose(0);
  }

  move(rows) {
    this.choose(this.index + rows);
  }

  choose(index) {
    this.index = Math.max(0, Math.min(this.shown.length - 1, index));
    const [box, top] = [this.box, this.index * ROW_PIXELS];
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + ROW_PIXELS - box.clientHeight));
    d3.select("#position").text(`${whole(this.index + 1)} of ${whole(this.shown.length)}`);
    this.paint();
    this.onChoose(this.shown[this.index]);
  }

  paint() {
    const first = Math.floor(this.box.scrollTop / ROW_PIXELS);
    const last = Math.min(this.shown.length, first + Math.ceil(innerHeight / ROW_PIXELS) + 1);
    const rows = d3.select("#rows").selectChildren().data(d3.range(first, last)).join("div");
    rows
      .attr("class", "row")
      .classed("in-group", (index) => this.shown[index].group_id && !this.shown[index].members)
      .attr("role", "option")
      .attr("id", (index) => `row-${index}`)
      .attr("aria-selected", (index) => index === this.index)
      .attr("aria-posinset", (index) => index + 1)
      .attr("aria-setsize", this.shown.length)
      .style("top", (index) => `${index * ROW_PIXELS}px`)
      .on("click", (_, index) => {
        this.choose(index);
        // On a phone it lies below the list.
        const detail = document.querySelector("#detail");
        if (detail.offsetLeft < this.box.clientWidth && !IS_PICTURE) detail.scrollIntoView();
      });
    rows
      .selectChildren()
      .data((index) => this.cellsOf(this.shown[index]))
      .join("span")
      .attr("class", ([, style]) => style)
      .attr("data-outcome", ([, , outcome]) => outcome)
      .text(([text]) => text);
    d3.select(this.box).attr(
      "aria-activedescendant",
      this.shown.length ? `row-${this.index}` : null,
    );
  }

  cellsOf(pair) {
    const mark = { [COPY]: "✓ copy", [NOT_A_COPY]: "✗ not a copy" }[this.marks.of(pair)];
    const amount = pair.spare_bytes
      ? size(pair.spare_bytes)
      : pair.seconds
        ? clock(pair.seconds)
        : "";
    const other = pair.members
      ? `Keep it; ${whole(pair.spare)} spare`
      : (pair.video_id ?? reasonOf(pair));
    return [
      [pair.query_id, "id"],
      [outcomeText(outcomeOf(pair)), "badge", outcomeOf(pair)],
      [other, "muted"],
      mark ? [mark, "mark"] : [amount, "muted"],
    ];
  }
}
